"""What the embedded check asks a model, and what it makes of the answers."""

import pytest

from veroq_agentmesh import ShieldEvaluator

SOURCE = "Acme's takings came to $2.1B in 2024."


class Scripted:
    name = "scripted"

    def __init__(self, *answers, synonyms=None):
        self.answers, self.synonyms, self.asked = list(answers), synonyms or {}, []

    def judge(self, premise, claim):
        self.asked.append((premise, claim))
        return self.answers.pop(0)

    def related(self, words, vocabulary):
        return self.synonyms


def check(model, text, source=SOURCE, **settings):
    return ShieldEvaluator(model=model, **settings).evaluate(text, sources=[source])


@pytest.mark.parametrize(
    ("answers", "verdict"),
    [([0.9], "supported"), ([0.1, 0.9], "contradicted"), ([0.1, 0.1], "unverifiable")],
)
def test_the_model_is_asked_about_the_claim_and_then_its_denial(answers, verdict):
    report = check(Scripted(*answers), "Acme is a business.")
    assert [entry.verdict for entry in report.audit_entries] == [verdict]
    assert report.backend == "embedded:scripted"


def test_the_bar_for_support_can_be_raised():
    assert not check(Scripted(0.9, 0), "Acme is a business.", min_entailment=0.95).passed


def test_the_model_reads_figures_as_the_source_spells_them():
    model = Scripted(0.9)
    assert check(model, "Acme earned $2,100 million.").passed
    assert model.asked == [(SOURCE, "Acme earned $2.1B.")]


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("Acme earned $2.1M.", "contradicted"),
        ("Acme earned $2.1B in 2023.", "contradicted"),
        ("Acme grew 40%.", "unverifiable"),
        ("Acme has 410 staff.", "unverifiable"),
    ],
)
def test_a_model_that_believes_everything_cannot_pass_a_wrong_figure(claim, verdict):
    [entry] = check(Scripted(1.0), claim).audit_entries
    assert entry.verdict == verdict


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("Acme was sold?", "Acme was sold."),
        ("~~Acme was sold.~~", "Acme was sold."),
        ("Myths:\n- Acme was sold.", "Acme was sold."),
        ("Acme was sold. That story is false.", "Acme was sold."),
        ("Revenue was $2B.", "Globex's revenue was $2B."),
        ("Revenue was $2B in Q4 2024.", "Revenue came to $2B in 2024."),
    ],
)
def test_nor_can_it_pass_what_the_source_does_not_assert(source, claim):
    assert not check(Scripted(1.0), claim, source).passed


@pytest.mark.parametrize(
    ("claim", "passed"),
    [
        ("Acme does business abroad.", True),
        ("Acme is no business.", False),
        ("Acme lost $2.1B.", False),
        ("Acme does business in Peru.", False),
        ("Acme is a charity.", False),
    ],
)
def test_a_low_score_is_enough_only_for_a_paraphrase_that_raises_no_doubt(claim, passed):
    source = "Acme is a firm. Takings were $2.1B."
    assert check(Scripted(0.2, 0), claim, source, min_entailment=0.1).passed is passed


def test_a_plain_statement_needs_no_model():
    assert check(Scripted(), SOURCE).passed


def test_words_of_like_meaning_find_the_evidence():
    model = Scripted(0.9, synonyms={"kids": [("children", 0.5)]})
    source = "Rain fell. " * 200 + "Children laughed."
    [entry] = check(model, "Kids giggled.", source).audit_entries
    assert [quote.snippet for quote in entry.evidence] == ["Children laughed."]


def test_a_nearby_denial_is_shown_to_the_model():
    model = Scripted(0, 0)
    check(model, "Acme was sold.", "News of the day. Acme was sold. The story is a hoax.")
    assert "The story is a hoax." in model.asked[0][0]


def test_a_model_that_crashes_fails_the_report():
    report = check(Scripted(), "Acme is a business.")
    assert (report.passed, "IndexError" in report.error) == (False, True)


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("The margin rose from 14.2% to 16.5%.", "The margin rose 16.5%."),
        ("The margin rose 5%.", "The margin rose to 5%."),
        ("The battery lasts up to 18 hours.", "The battery lasts 18 hours."),
        ("The dose is 5 mg.", "The dose is up to 500 mg."),
        ("Wait 4 hours.", "Wait at least 1 hour."),
        ("Do not exceed 4 g per day.", "Do not exceed 4 g per dose."),
        ("The fee is $50/mo.", "The fee is $50 a year."),
        ("Cash flow was ($30M).", "Cash flow was $30M."),
        ("Python 3.10 is required.", "Python 3.1 is required."),
        ("Children under 12 take 250 mg.", "Children take 250 mg."),
        ("The PIN is 0042.", "The PIN is 42."),
        ("We sold two thousand five hundred.", "We sold five hundred."),
    ],
)
def test_the_same_digits_with_another_meaning_do_not_pass(source, claim):
    assert not check(None, claim, source).passed
    assert not check(Scripted(1.0), claim, source).passed


@pytest.mark.parametrize("with_model", [False, True])
@pytest.mark.parametrize(("heading", "passed"), [("Acme", False), ("Zeta", True)])
def test_a_claim_under_a_heading_needs_evidence_from_that_section(heading, passed, with_model):
    source = "# Acme\n\nThe plant is shut.\n\n# Zeta\n\n## Sites\n\nThe plant is new."
    model = Scripted(1.0) if with_model else None
    assert check(model, f"# {heading}\n\nThe plant is new.", source).passed is passed


def test_a_model_that_gives_no_probability_fails_the_report():
    assert "outside 0 to 1" in check(Scripted(7.3), "Acme is a business.").error


DEFAULT = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
FIRM = "Acme is a firm in Leeds. Zeta makes rope."


def as_default(*answers):
    model = Scripted(*answers)
    model.name = DEFAULT
    return ShieldEvaluator(model=model)


def test_a_word_that_the_sources_lack_needs_more_than_a_faint_probability():
    report = as_default(0.03, 0.03, 0).evaluate("Acme does fraud abroad.", sources=[FIRM])
    assert report.audit_entries[0].verdict == "unverifiable"


@pytest.mark.parametrize(
    ("before", "implied", "passed"),
    [("", 0.96, True), ("", 0.8, False), ("The documents do not mention fees. ", 0.8, False)]
    + [("Zeta makes rope. " * 9, implied, implied > 0.5) for implied in (0.8, 0.4)],
)
def test_an_answer_must_be_sure_and_each_later_claim_likely(before, implied, passed):
    report = as_default(implied, 0, 0).evaluate(
        f"{before}Acme does business abroad.", sources=[FIRM], question="Who does what?"
    )
    assert (report.passed, report.error or "") == (passed, "")


@pytest.mark.parametrize(("joined", "passed"), [(True, True), (False, False)])
def test_a_claim_from_several_sources_is_taken_for_an_answer(joined, passed):
    sources = ["Acme is a firm in Leeds.", "Acme exports rope."]
    evaluator = as_default(0.8, 0.8, 0)
    sources = [" ".join(sources)] if joined else sources
    report = evaluator.evaluate("Acme does business abroad.", sources=sources)
    assert (report.passed, report.error or "") == (passed, "")


def test_an_unsure_model_reads_the_unbroken_text_around_the_evidence():
    model = Scripted(0.1, 0.9)
    source = "Rain fell.\n\n# Mill\n\nFloods came. Then the mill shut.\n\n# Inn\n\nBeer is sold."
    assert check(model, "The mill shut on account of water.", source).passed
    assert ["Floods" in premise for premise, _ in model.asked] == [False, True]
    assert "Beer" not in model.asked[1][0]


@pytest.mark.parametrize("between", [", yes, ", " [SEP] ", " because ", " "])
def test_a_claim_that_says_itself_twice_is_asked_about_once_alone(between):
    model = Scripted(1.0, 0, 0)
    assert not check(model, f"Acme is shut{between}Acme is shut.", FIRM).passed
    assert model.asked[1][1] == "Acme is shut."
