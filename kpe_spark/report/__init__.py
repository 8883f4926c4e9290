"""What a corpus of results is about, and what is new in it. Nothing here needs Spark.

The modules, in the order in which they are used:

    tagged, copies         a batch of results as flat arrays, with a signature that copies share
    shares                 the partial tables that tasks hand one another
    counting, references   the first pass: every phrase's counts, and the phrases worth showing
    periods, rising        which periods are compared, and the statistic
    details, excerpts      the second pass: those phrases' spellings, course, pairs and examples
    usage                  a third pass, where the model is not recorded: the words that rose
    figures, graph         the finished figures
    page, charts, tables   the HTML file, and the CSV files
"""
