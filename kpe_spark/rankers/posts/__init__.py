"""The posts model: the chance that an author would make each run of words the post's hashtag.

It learns from posts whose hashtag was turned back into plain words, as in Zhang, Wang, Gong and
Huang, "Keyphrase Extraction Using Deep Recurrent Neural Networks on Twitter" (2016).
"""
