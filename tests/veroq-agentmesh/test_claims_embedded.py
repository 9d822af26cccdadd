"""The embedded check without a model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from veroq_agentmesh import Evidence, ShieldEvaluator

EVALUATOR = ShieldEvaluator(model=None)


def check(text, *sources):
    report = EVALUATOR.evaluate(text, sources=sources)
    assert not report.error
    return report


def verdicts(text, *sources):
    return [entry.verdict for entry in check(text, *sources).audit_entries]


@pytest.mark.parametrize(
    "source",
    [
        "Revenue was $2.1B, up 12%.",
        "Acme reported Q4 revenue of $2.1B, up 12% year over year.",
        "In 2024, Acme's revenue rose 12% to $2.1 billion. Net profit was $300M.",
    ],
)
@pytest.mark.parametrize(
    ("figure", "verdict"),
    [
        ("$2,100 million", "supported"),
        ("2.1 billion dollars", "supported"),
        ("USD 2.1bn", "supported"),
        ("about $2B", "supported"),
        ("more than $2B", "supported"),
        ("up 12 percent", "supported"),
        ("$2.4B", "contradicted"),
        ("$2.1M", "contradicted"),
        ("€2.1B", "contradicted"),
        ("about $3B", "contradicted"),
        ("under $2B", "contradicted"),
        ("down 12%", "contradicted"),
        ("up 21%", "contradicted"),
        ("up 12 percentage points", "contradicted"),
        ("$2B", "unverifiable"),
        ("not $2.4B", "unverifiable"),
    ],
)
def test_figures_are_compared_exactly(source, figure, verdict):
    assert verdicts(f"Revenue was {figure}.", source) == [verdict]


@pytest.mark.parametrize(
    ("stated", "claimed", "verdict"),
    [
        ("opened on March 4, 2019", "opened on 4 March 2019", "supported"),
        ("opened on March 4, 2019", "opened on 2019-03-04", "supported"),
        ("opened on March 4, 2019", "opened in 2019", "supported"),
        ("opened on March 4, 2019", "opened on March 5, 2019", "contradicted"),
        ("opened on March 4, 2019", "opened in 2020", "contradicted"),
        ("opened in 2019", "opened on March 4, 2019", "unverifiable"),
        ("opened on 01/02/2024", "opened on January 2, 2024", "unverifiable"),
        ("opened in Q3 2020", "opened in the third quarter of 2020", "supported"),
        ("opened in the 2020 third quarter", "opened in 3Q 2020", "supported"),
        ("is 5 km long", "is 5,000 m long", "supported"),
        ("is 5 km long", "is 5 miles long", "contradicted"),
        ("weighs 500 mg", "weighs 0.5 g", "supported"),
        ("weighs 500 mg", "weighs 500 g", "contradicted"),
        ("has twenty-five staff", "has 25 staff", "supported"),
        ("has a margin of -5%", "has a margin of 5%", "contradicted"),
        ("costs $1.7 to $1.8 billion", "costs $1.7B to $1.8B", "supported"),
        ("costs 2,5 million", "costs 25 million", "unverifiable"),
        ("runs version 3.10.1", "runs version 3.1.1", "unverifiable"),
        ("stores 8 Gb", "stores 8 GB", "contradicted"),
        ("draws 5 mW", "draws 5 MW", "contradicted"),
    ],
)
def test_dates_and_units_are_compared_by_meaning(stated, claimed, verdict):
    assert verdicts(f"The plant {claimed}.", f"The plant {stated}.") == [verdict]


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("Acme did not buy Beta.", "Acme did buy Beta."),
        ("Acme bought Beta.", "Acme never bought Beta."),
        ("No patients died.", "Patients died."),
        ("Zero patients died.", "Patients died."),
        ("It is not true that\nAcme bought Beta.", "Acme bought Beta."),
        ("Acme bought Beta.", "Beta bought Acme."),
        ("Acme was bought by Beta.", "Acme bought Beta."),
        ("Ann was fired.", "Ann fired."),
        ("Ann praised Bo and Cy sued Di.", "Ann sued Di."),
        ("The brother of Ann won the race.", "Ann won the race."),
        ("Ann's brother won $5M.", "Ann won $5M."),
        ("Ann, Bo, and Cy won $5M.", "Cy won $5M."),
        ("Acme may buy Beta.", "Acme will buy Beta."),
        ("Acme bought Beta, according to rumours.", "Acme bought Beta."),
        ("Acme bought Beta?", "Acme bought Beta."),
        ("If revenue is $2B and profit is $3M, staff get a bonus.", "Profit is $3M."),
        ("Analysts expect revenue of $2B.", "Revenue was $2B."),
        ("Revenue was $2B in the optimistic case.", "Revenue was $2B."),
        ("The drug is safe for adults.", "The drug is safe."),
        ('Acme denied the headline "Revenue was $5B."', "Revenue was $5B."),
        (
            'He wrote: "We won. Revenue was $5B. We are rich." None of it was true.',
            "Revenue was $5B.",
        ),
        ("Revenue was $5B. That figure is false.", "Revenue was $5B."),
        ("Myths:\n- Cats bark.\n- Dogs purr.\n- Cows fly.\n- Pigs sing.", "Pigs sing."),
        ("~~Revenue was $5B.~~", "Revenue was $5B."),
        ("Revenue was $2.1B and profit was $300M.", "Profit was $2.1B."),
        ("Revenue was $1B in 2023 and $2B in 2024.", "Revenue was $1B in 2024."),
        ("Revenue was $1B in 2023, $2B in 2024.", "Revenue was $2B in 2023, $1B in 2024."),
        ("Cloud revenue was $2B.", "Revenue was $2B."),
        ("Acme reported revenue of $2B.", "Beta reported revenue of $2B."),
        ("Revenue rose by $2B.", "Revenue was $2B."),
        ("Revenue rose to $2B.", "Revenue rose by $2B."),
        ("Revenue was $2B lower than in 2023.", "Revenue was $2B."),
        ("Revenue was $2B.", "Revenue was up $2B."),
        ("Revenue fell from $3B to $2B.", "Revenue fell from $2B to $3B."),
        ("Savings are up to 50%.", "Savings are 50%."),
        ("Revenue was not $2.1B.", "Revenue was not over $2B."),
        ("The price is $5-$10.", "The price is $10."),
        ("10% of staff own cars.", "Staff own 10% of cars."),
        ("The 1990 film won an award.", "The film won an award in 1990."),
        (
            "Acme makes anvils. Beta makes rope. It went bankrupt.",
            "Acme makes anvils. It went bankrupt.",
        ),
        ("Revenue was $2B in Europe.", "Revenue was $2B."),
        ("Revenue was $2B in 2023 and 2024 together.", "Revenue was $2B in 2023."),
        ("The fee is $5 a month.", "The fee is $5."),
        ("No, patients died.", "No patients died."),
        ("Ann is a founder.", "Ann is the founder."),
        ("Q4 2024 revenue was $2B.", "Revenue was $2B in 2024."),
        ("The fee is €2,10.", "The fee is €210."),
        ("Shipping is free on orders over $100.", "Shipping is free on orders over $50."),
        ("Vitamin A is toxic.", "Vitamin is toxic."),
        ("Acme never reported costs of $3M.", "Costs were $3M."),
        ("Acme falsely reported sales of $6M.", "Sales were $6M."),
        ("Next year's profit is $9M.", "Profit is $9M."),
        ("The fee was $5 in 2010.", "The fee is $5."),
        ("Few patients recovered.", "A few patients recovered."),
        ("The limit is 210.", "The limit is 2**10."),
        ("It returns [2].", "It returns [1]."),
        ("# Do not\n\n## Ever\n\n- Mix it with bleach.", "Mix it with bleach."),
        ("Never do the following:\n\nMix it with bleach.", "Mix it with bleach."),
        ("Bob said:\n\nThe bridge is safe.", "The bridge is safe."),
    ],
)
def test_what_the_sources_do_not_plainly_state_never_passes(source, claim):
    assert not check(claim, source).passed


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("Dr. Li joined Acme Inc. in May.", "Dr. Li joined Acme Inc. in May"),
        ("Acme makes anvils. It went bankrupt.", "Acme makes anvils. It went bankrupt."),
        ("Acme did not buy Beta.", "Acme did not buy Beta."),
        ("Acme is based in Boston and employs 500 people.", "Acme is based in Boston."),
        ("Revenue was $2.1B and profit was $300M.", "**Profit:** $300 million"),
        ("NVIDIA reported Q4 revenue of $22B.", "NVIDIA reported $22B in Q4 revenue"),
        ("| Item | 2023 | 2024 |\n|---|---|---|\n| Sales | $1B | $2B |", "Sales were $2B in 2024."),
        ("\ufeffThe board\r\napproved the\r\nmerger.\r\n", "The board approved the merger."),
        ("Выручка выросла. Прибыль упала.", "Прибыль упала."),
        ("Cats purr. Dogs bark.", "*Cats* purr.[^1] Dogs bark [1]. Would you like more details?"),
        ("# Why can't I pay?\n\nCats purr.", "Cats purr."),
        ("# Fees\n\nCards cost $5.\n\n# Post\n\nParcels are free.", "# Fees\n\nParcels are free."),
        ("Cats purr [3].", "Cats purr [3]."),
        ("Refunds are not paid in 5-7 days.", "Refunds aren't paid in 5–7 days."),
        ("Revenue was $2.1B.", "Revenue was at least $2B."),
        ("Do not:\n- Smoke.\n\nCats purr.", "Cats purr."),
        ("Cats purr.\0", "\x1b[32mCats purr.\x1b[0m"),
        ("收入增长了。利润下降了。", "利润下降了。"),
        ("Cats purr.", "## Summary\nHere are the key points:\n- Cats purr.\n\nHope this helps!"),
    ],
)
def test_what_they_plainly_state_passes(source, claim):
    assert check(claim, source).passed


@pytest.mark.parametrize("text", ["", " \n", "...", "Hope this helps!", "👍"])
def test_text_without_a_claim_does_not_pass(text):
    report = check(text, "Cats purr.")
    assert (report.passed, report.trust_score) == (False, 0)
    assert "no claim" in report.reason


@pytest.mark.parametrize(
    "false",
    [
        "# Dogs fly",
        "Did you know that dogs fly?",
        "Yes.",
        "```\ndogs fly\n```",
        "Dogs fly:\n- Cats purr.",
        "| Dogs fly |\n|---|",
        "| Dogs | fly |\n|---|---|",
        "| Pet | Note |\n|---|---|\n| Dogs fly | |",
        "Never:\n\nNo:",
        "| Dogs fly | Note |\n|---|---|\n| Cats | purr |",
    ],
)
def test_a_false_claim_cannot_hide_in_layout_or_among_true_ones(false):
    assert not check("Cats purr. " * 9 + f"\n\n{false}", "Cats purr.").passed


def test_unverifiable_claims_pass_only_when_allowed_whatever_the_threshold():
    strict = ShieldEvaluator(model=None, accuracy_threshold=0.5)
    assert not strict.evaluate("Cats purr. Dogs fly.", sources=["Cats purr."]).passed
    lenient = ShieldEvaluator(model=None, accuracy_threshold=0.5, allow_unverifiable=True)
    assert lenient.evaluate("Cats purr. Dogs fly.", sources=["Cats purr."]).passed


def test_the_entry_quotes_its_evidence_and_names_the_source():
    filler = " ".join(f"Office {number} has a kitchen." for number in range(2000))
    [entry] = check("Revenue was $2.4B.", filler, f"{filler} Revenue was $2.1B.").audit_entries
    assert entry.evidence == (Evidence("sources[1]", "Revenue was $2.1B."),)
    assert entry.correction == "Revenue was $2.1B."


def test_evidence_is_found_among_thousands_of_look_alikes():
    source = " ".join(f"Team {n // 250} sold {n % 250 + 20} crates." for n in range(5000))
    assert verdicts("Team 19 sold 269 crates. Team 7 sold 99 crates.", source) == ["supported"] * 2


@given(st.integers(1000, 10**6), st.integers(1000, 10**6))
def test_two_spellings_of_an_amount_agree_only_if_they_are_equal(stated, claimed):
    source = f"Revenue was ${stated // 1000}.{stated % 1000:03} billion."
    assert check(f"Revenue was ${stated:,}M.", source).passed
    assert check(f"Revenue was ${claimed * 10**6}.", source).passed is (claimed == stated)


SIGNS = st.sampled_from("$%,.-:;|#\n\"'(~0٣²İſ\ud800    ")
WORDS = st.sampled_from(["1", "2019", ".5", "May", "Q4", "up", "and", "in", "reported", "one", "m"])
TEXTS = st.lists(SIGNS | WORDS | WORDS.map(" {} ".format)).map("".join) | st.text()


@given(TEXTS, TEXTS)
def test_no_text_breaks_the_check_or_passes_with_a_made_up_claim(text, source):
    assert not check(f"{text}\n\nZebras juggle.", source, text, "Cats purr.").passed


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("Revenue was $2B in Europe and $3B in Asia.", "In Asia, revenue was $3B."),
        ("Revenue was $2B in 2022. Revenue was $3B in 2023.", "Revenue rose $1B in 2023."),
        ("Revenue was $2.1B.", "Revenue was >= $2B."),
        ("Attendance was 150.", "Attendance was one hundred and fifty."),
        ("Attendance was 2,500.", "Attendance was 2 500."),
        ("The fee is $10 a month.", "The fee is $120 a year."),
    ],
)
def test_a_true_claim_in_another_form_is_not_called_contradicted(source, claim):
    assert "contradicted" not in verdicts(claim, source)
