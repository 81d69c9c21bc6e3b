"""The dispatcher on the splice, digits and ECG examples: accuracy, safety and speed."""

from benchmarks.hybrid import accuracy, costs, rejection
from benchmarks.hybrid.jobs import load_jobs


def run(reference):
    jobs = load_jobs(reference)
    for job in jobs:
        yield from accuracy.by_labels(job)
        yield from accuracy.with_wrong_knowledge(job)
    yield from rejection.run(reference)
    yield from costs.run(jobs)
