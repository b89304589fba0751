"""Sources, stages, samplers and iterators on one core. Times are for one row of the source."""

import harness


def rows(photos):
    if harness.with_peers():
        from suites.dataset_cases import sources, stages

        yield from sources.rows()
        yield from stages.rows()
