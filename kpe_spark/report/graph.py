"""The phrases that occur together, their communities, and where to draw them."""

import io
import math
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

MOST_NODES = 200
COLUMNS = 6  # of the grid that the drawing stands on

_FEWEST_TEXTS = 2
_LEAST_STRENGTH = 0.1
_EDGES_A_NODE = 5
_SEED = 0


def phrase_graph(phrases: pd.DataFrame, pairs: pd.DataFrame, all_texts: int) -> nx.Graph:
    """Nodes are the phrases' numbers. Communities count from 1, the most used first.

    An edge's weight is its normalised pointwise mutual information: 0 for phrases that meet by
    chance, and 1 for those that are never apart. Each phrase keeps its strongest edges.
    """
    pairs = pairs[pairs.texts.between(_FEWEST_TEXTS, all_texts - 1)]
    one, other = (phrases.texts[pairs[end]].to_numpy() / all_texts for end in ("number", "other"))
    both = pairs.texts / all_texts
    pairs = pairs.assign(weight=np.log(both / (one * other)) / -np.log(both))
    strong = pairs[pairs.weight >= _LEAST_STRENGTH].sort_values(
        ["weight", "number", "other"], ascending=False
    )
    graph = nx.Graph()
    met: Counter[int] = Counter()
    for edge in strong.itertuples():
        if min(met[edge.number], met[edge.other]) < _EDGES_A_NODE:
            graph.add_edge(edge.number, edge.other, texts=edge.texts, weight=round(edge.weight, 4))
        met.update([edge.number, edge.other])

    communities = nx.community.louvain_communities(graph, seed=_SEED) if graph else []
    communities.sort(key=lambda members: (-phrases.texts[list(members)].sum(), min(members)))
    for community, members in enumerate(communities, 1):
        for row in phrases.loc[sorted(members)].itertuples():
            counts = {"documents": row.documents, "texts": row.texts}
            graph.add_node(row.Index, label=row.phrase, **counts, community=community)
    return graph


def graphml(graph: nx.Graph) -> bytes:
    written = io.BytesIO()
    nx.write_graphml(graph, written, named_key_ids=True)
    return written.getvalue()


def core(graph: nx.Graph, most: int) -> nx.Graph:
    """The most used phrases, each with its closest neighbour, so that none stands alone."""
    kept: set[int] = set()
    for node in sorted(graph, key=lambda node: (-graph.nodes[node]["texts"], node)):
        if len(kept) + 2 > most:
            break
        kept.add(node)
        if kept.isdisjoint(graph[node]):
            kept.add(max(graph[node], key=lambda other: graph[node][other]["weight"]))
    return graph.subgraph(sorted(kept))


def places(graph: nx.Graph) -> dict[int, tuple[float, float]]:
    """Each node's column and row. On a grid with some cells to spare, no two labels overlap."""
    communities = dict(graph.nodes(data="community"))
    springs = nx.Graph()
    for node in sorted(graph):
        springs.add_edge(node, -communities[node], length=1)  # a hub holds each community together
        springs.add_edge(-communities[node], "centre", length=2)
    for one, other in sorted(graph.edges):
        springs.add_edge(one, other, length=1 if communities[one] == communities[other] else 4)
    free = nx.kamada_kawai_layout(springs, weight="length")
    points = np.array([free[node] for node in graph])
    points = (points - points.min(0)) / np.maximum(np.ptp(points, axis=0), 1e-9)

    columns = min(COLUMNS, math.ceil(math.sqrt(len(graph))))
    rows = math.ceil(1.25 * len(graph) / columns)
    cells = np.array([(x + row % 2 / 2, row) for row in range(rows) for x in range(columns)])
    _, taken = linear_sum_assignment(cdist(points, cells / np.maximum(cells.max(0), 1)) ** 2)
    return {node: (x, y) for node, (x, y) in zip(graph, cells[taken].tolist(), strict=True)}
