"""The bundled model for papers: two small networks over counts, grammar and keyword statistics.

The first scores every candidate. The second looks again at each paper's best, knowing their word
vectors and their rivals. `scripts/train_papers.py` trains both.
"""
