"""Holds every model to what the real generators said. `make record-languages` asks them again."""

from functools import cache

import pytest
from support import skip_unless_supported

import apigold
from apigold.languages.models import MODELS
from oracle import agreement, notation, recorded
from oracle.generators import Generated

RECORDED = sorted(path.stem for path in recorded.FOLDER.glob("*.json"))


@pytest.fixture(scope="module")
def findings_by_edit(tmp_path_factory):
    """Return a function that gives the findings of each edit, from one diff of all edits with one language in use."""
    skip_unless_supported('edition = "2023"')
    folder = tmp_path_factory.mktemp("edits")
    edits = notation.write(notation.schemas_in("edits.txt"), folder)

    @cache
    def findings(language):
        found = {edit: [] for edit in edits.values()}
        for finding in apigold.diff(folder / "before", folder / "after", languages=[language], cache=False).findings:
            found[edits[agreement.package_of(finding)]].append(finding)
        return found

    return findings


def verdict(findings, language):
    rules = {finding.rule for finding in findings if "source" in finding.breaks and language in finding.languages}
    return "exhaustive" if rules == {"exhaustive-use-broken"} else "broken" if rules else "sound"


def recorded_verdict(answer):
    return "exhaustive" if answer.startswith(recorded.EXHAUSTIVE_ONLY) else "broken" if answer else "sound"


@pytest.mark.parametrize("language", RECORDED)
@pytest.mark.parametrize("part", ["edits", "samples"])
def test_every_schema_has_a_recorded_answer(language, part):
    assert list(recorded.load(language)[part]) == recorded.schemas_for(language, part), "run `make record-languages`"


@pytest.mark.parametrize("language", RECORDED)
def test_an_edit_breaks_a_language_exactly_where_it_broke_the_generated_code(findings_by_edit, language):
    answers = {edit: answer for edit, answer in recorded.load(language)["edits"].items() if answer is not None}
    found = findings_by_edit(language)
    if language == "kotlin":  # Its code includes Java's. No compiler was asked whether a `when` is still exhaustive.
        java = recorded.load("java")["edits"]
        answers = {edit: answer or java[edit] for edit, answer in answers.items() if java[edit] is not None}
        found = {edit: [each for each in found[edit] if each.rule != "exhaustive-use-broken"] for edit in found}
    wrong = [
        f"{edit}\n  the generator: {answer or 'sound'}\n  apigold: {[finding.message for finding in found[edit]]}"
        for edit, answer in answers.items()
        if verdict(found[edit], language) != recorded_verdict(answer)
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("language", RECORDED)
def test_a_model_has_the_identifiers_that_the_generator_wrote(tmp_path, language):
    skip_unless_supported('edition = "2024"')
    model, answers = next(model for model in MODELS if model.language == language), recorded.load(language)["samples"]
    samples = notation.write(answers, tmp_path)
    wrong = []
    with agreement.compiled(tmp_path / "after") as schema:
        for package, sample in samples.items():
            declarations, fixed = recorded.declarations(answers[sample], package)
            scopes = agreement.modelled(model, schema, package)
            wrong += agreement.disagreements(model, scopes, Generated(declarations, ""), fixed)
    assert not wrong, "\n".join(wrong)


def test_rust_is_held_to_both_breaks_and_look_alikes():
    verdicts = [recorded_verdict(answer) for answer in recorded.load("rust")["edits"].values()]
    assert min(verdicts.count("broken"), verdicts.count("sound")) >= 30
