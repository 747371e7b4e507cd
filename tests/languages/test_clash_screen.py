"""The shortcut for harmless additions must never hide a break that the models would find."""

import apigold
from apigold.languages.screen import ClashScreen
from oracle.__main__ import written_edit


def test_random_edits_break_the_same_languages_with_and_without_the_screen(tmp_path, monkeypatch):
    for number in range(1, 81):
        written_edit(f"p{number}", 1, "cpp", tmp_path)
    verdicts, is_harmless = [], ClashScreen.is_harmless

    def recorded(*arguments):
        verdicts.append(is_harmless(*arguments))
        return verdicts[-1]

    def breaks(screen):
        monkeypatch.setattr(ClashScreen, "is_harmless", screen)
        report = apigold.diff(tmp_path / "before", tmp_path / "after", cache=False)
        return {(finding.rule, finding.symbol, finding.languages) for finding in report.findings if finding.languages}

    screened = breaks(recorded)
    assert any(verdicts)
    assert "name-clash" in {rule for rule, _, _ in screened}
    assert screened == breaks(lambda *arguments: False)
