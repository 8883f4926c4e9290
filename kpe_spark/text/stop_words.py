"""English words that are never part of a phrase, outside a hashtag."""

_FUNCTION_WORDS = """
    a about above across after again against ago ain all almost along already also although always
    am amid among amongst an and another any anybody anymore anyone anything anyway anywhere are
    around as at away be because been before behind being below beside besides between beyond both
    but by cannot could despite did do does doing done during each either else enough etc even ever
    every everybody everyone everything everywhere few fewer for from further furthermore had has
    have having he hence her here hers herself him himself his how however i if in indeed instead
    into is its itself just least less lot lots many maybe me might mine more moreover most much
    must my myself namely neither never nevertheless no nobody none nor not nothing now nowadays of
    off often on once one ones only onto or other others otherwise ought our ours ourselves out over
    own per perhaps quite rather really respectively same several shall she should since so some
    somebody someone something sometimes somewhere soon still such than that the their theirs them
    themselves then there thereby therefore these they this those though through throughout thus
    till to together too toward towards under unless unlike until up upon various versus very via
    was we were what whatever when whenever where whereas whereby wherein wherever whether which
    while whilst whoever whom whose why with within without would yes yet you your yours yourself
    yourselves
    's 're 'll 've 'd 'm n't al al. cf. e.g e.g. eg et i.e i.e. ie resp. viz. vs vs.
"""
_CHAT = """
    ah aint amp arent aw aww bc btw cant cc couldnt coz cuz didnt doesnt dont fyi gonna gotta ha
    haha hahaha havent hes hey hi hmm htt http https idk im imo isnt ive lmao lmfao lol n nah
    nope oh ok okay omg pls plz please rt shes shouldnt smh tbh thank thanks thats theres theyre tho
    thx u ugh ur w wanna wasnt whats wont wouldnt wow wtf xd y'all ya yall yay yeah yep yo youre
"""
_EMPTY_NOUNS = "a.m. p.m. stuff thing things today tomorrow tonight yesterday"

STOP_WORDS = frozenset((_FUNCTION_WORDS + _CHAT + _EMPTY_NOUNS).split())

# Stop words in any spelling but these, in which they are names unless the whole text shouts.
NAMES_LIKE_STOP_WORDS = frozenset(["IT", "US", "WHO", "May", "Will", "CAN"])
STOP_WORDS |= {name.lower() for name in NAMES_LIKE_STOP_WORDS}
