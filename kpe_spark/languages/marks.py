"""What a word's spelling says of its place in a phrase: a bit each."""

FUNCTION_WORD, LINK, BEFORE_NOUN, BEFORE_VERB, ALSO_NAME = 1, 2, 4, 8, 16
VERB, NOUN_OR_VERB, ADJECTIVE, DEFINITE, ENDS_PHRASE = 32, 64, 128, 256, 512
