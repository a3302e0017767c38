import re
import zipfile

from ddpdoctor import pipeline
from ddpdoctor.bundle.save import draft_bundle
from ddpdoctor.pipeline import Diagnosis


def save(rulebook, paths, output, redactor=None, **options):
    with draft_bundle(output, rulebook) as draft:
        evidence = draft.collect(paths)
        return draft.finish(Diagnosis(evidence, pipeline.judge(evidence, rulebook)), redactor, **options)


def everything_in(bundle):
    """The names and the contents of its entries, as one text."""
    with zipfile.ZipFile(bundle) as archive:
        return "\n".join(f"{name}\n{archive.read(name).decode(errors='replace')}" for name in archive.namelist())


def found_in(text, originals):
    return [each for each in originals if re.search(rf"(?<![a-z0-9]){re.escape(each)}(?![a-z0-9])", text, re.I)]


def places(report, rename=str):
    """Each finding with its culprits and the lines that it quotes."""
    return [
        (
            (each.cause, each.confidence, sorted(map(rename, each.nodes)), each.ranks),
            sorted((rename(quote.source), quote.line) for quote in each.evidence if quote.line),
        )
        for each in report.findings
    ]
