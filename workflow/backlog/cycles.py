"""Cycles among the dependencies of features."""

from workflow.backlog.feature import Feature, dependencies


def find_cycle(features: list[Feature], only_from_first: bool = False) -> list[int]:
    """The ids along one cycle of dependencies; empty where there is none."""
    edges = {
        feature["id"]: [each for each in dependencies(feature) if type(each) is int]
        for feature in features
        if "depends_on" in feature
    }
    for start in list(edges)[: 1 if only_from_first else None]:
        path = {start: None}  # an ordered set
        while path:
            last = next(reversed(path))
            if not edges.get(last):
                path.popitem()
                continue
            following = edges[last].pop()
            if following in path:
                walked = list(path)
                return walked[walked.index(following) :]
            path[following] = None
    return []
