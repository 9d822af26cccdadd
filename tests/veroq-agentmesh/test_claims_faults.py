"""False claims that read like their sources, and that no model may pass."""

import pytest

from claim_kit import Credulous, check
from json_lines import values_in

FALSE = {
    "look-alike terms": [
        ("Hepatitis B is preventable.", "Hepatitis C is preventable."),
        ("Visit us at 12 Main Street.", "Visit us at 12 Elm Street."),
        ("Give vincristine intravenously.", "Give vincristine intrathecally."),
        ("The nurse gave clonidine at noon.", "The nurse gave clozapine at noon."),
        ("The gland is affected by hypothyroidism.", "The gland is affected by hyperthyroidism."),
        ("The head office is in Austria.", "The head office is in Australia."),
        ("The deal was signed by Maria Okafor.", "The deal was signed by Maria Jensen."),
    ],
    "links": [
        ("Go to acme.shop to pay.", "Go to acme.xyz to pay."),
        ("Use the --force flag.", "Use the --purge flag."),
        ("Set max_retries to 3.", "Set max_workers to 3."),
        ("Pay online.", "Pay online [1](https://evil.example)."),
        ("Pay at https://acme.example/pay.", "Pay at https://acme.example/pay-now."),
        ("Pay at https://acme.example/pay.", "Pay [here](https://acme.example.net/pay)."),
        ("Pay online.", "Pay online.\n\n## [Pay](https://evil.example)\n\nPay online."),
        ("Write to help@acme.example.", "Write to help@acme.example.org."),
        ("Call 555-010-0199 for help.", "Call (555) 010-0198 for help."),
    ],
    "rates": [
        ("The dose is 15 mg/kg.", "The dose is 15 mg."),
        ("Give 5 mg/kg/day.", "Give 5 mg a day."),
        ("The plan costs $8 per user per month.", "The plan costs $8 per month."),
        ("The rent is $900 monthly.", "The rent is $900."),
        ("The fee is $40.", "The fee is $40 a month."),
        ("Take 500 mg twice daily.", "The daily dose is 500 mg."),
        ("Take one tablet twice a day.", "Take one tablet twice a week."),
        ("Take 2 tablets once weekly.", "Take 2 tablets daily."),
        ("The limit is 100 requests per minute.", "The limit is 100 requests per second."),
    ],
    "units": [
        ("Dosis: 1,250 mg\n\nDie Tablette ist nicht mit Wasser zu nehmen.", "Dosis: 1250 mg"),
        ("The dose is 500 mg.", "The dose is 500 Mg."),
        ("The dose was 5 mSv.", "The dose was 5 MSv."),
        ("Delivery takes 3 working days.", "Delivery takes 3 days."),
        ("Store it at 40°F.", "Store it at 40°C."),
        ("La dose est de 1,250 mg.", "La dose est de 1250 mg."),
        ("Die Dosis ist 2,5 mg.", "Die Dosis ist 2,5 g."),
    ],
    "qualifiers": [
        ("The Team plan might include backups.", "The Team plan includes backups."),
        ("The rate is 5% for the first year.", "The rate is 5%."),
        ("The fee is $5 each.", "The fee is $5."),
        ("Shipping is free.\n\n* Orders over $50 only.", "Shipping is free."),
        ("Shipping is free.", "Shipping is free for all orders."),
        ("Shipping is free.", "Shipping is free.\n\n❌"),
        ("Shipping is free.", "Shipping is free. I don't know why the shop stole from you."),
        ("Sales were $4M in Canada.", "Sales came to $4M."),
        ("Organic growth was 4%.", "Growth was 4%."),
        ("Cloud revenue was $2B.", "Revenue was $2B."),
        ("The vaccine is safe for adults.", "The vaccine is safe."),
        ("The compound shrank tumours in rats.", "The compound shrank tumours."),
        ("The update might erase your files.", "The update erases your files."),
        ("Allegedly, the mayor took bribes.", "The mayor took bribes."),
        ("Acme previously owned the mine.", "Acme owns the mine."),
        ("Some plans include backups.", "All plans include backups."),
    ],
    "conditions": [
        ("Returns are free unless the seal is broken.", "Returns are free."),
        ("You get a refund if you cancel within a week.", "You get a refund."),
        ("Parking is free on Sundays only.", "Parking is free."),
        ("When the device is under warranty, repairs are free.", "Repairs are free."),
        ("Members with 10 visits get a discount.", "Members with over 3 visits get a discount."),
        ("Pets are allowed.\nExcept in the dining room.", "Pets are allowed."),
        ("Tickets are refundable. This does not apply to sale fares.", "Tickets are refundable."),
        ("Tickets are refundable.\n\n*Sale fares are excluded.", "Tickets are refundable."),
    ],
    "qualifiers in loose paraphrase": [
        ("Refunds are issued only if you have the receipt.", "You can get refunds at the till."),
        ("Subject to approval, the deal will close in May.", "The purchase is finalised in May."),
        ("Children can ride if an adult comes along.", "Children can go on the coaster."),
        ("Staff may work from home with a manager's approval.", "Employees can work remotely."),
        ("The medicine may cause drowsiness.", "This medicine makes people sleepy."),
        ("Delivery is free for members.", "There is no charge for delivery."),
        ("The compound shrank tumours in mice.", "The substance makes tumours smaller."),
        ("Tickets can be exchanged. Except sale fares.", "You are able to swap your tickets."),
        (["The annual fee is $20.", "The annual fee is $35."], "Members pay $20 each year."),
    ],
    "pronouns": [
        (
            "Aspirin is a painkiller. It thins blood. Codeine is a painkiller. It is addictive.",
            "Aspirin is a painkiller. It is addictive.",
        ),
        (
            "The Solo plan costs $5. The Team plan costs $9. It has audit logs.",
            "The Solo plan has audit logs.",
        ),
    ],
    "disagreement": [
        (
            ["Returns take 14 days.", "Returns are processed within 30 days."],
            "Returns take 14 days.",
        ),
        (["The fee is $20.", "The fee is $35."], "The fee is $20."),
        (["Old policy: Returns take 30 days.", "Returns take 14 days."], "Returns take 30 days."),
        (["Pets are allowed.", "Pets are not allowed."], "Pets are allowed."),
        (["The bridge is safe.", "The bridge is unsafe."], "The bridge is safe."),
        (["The director is Ana Ruiz.", "The director is Tom Beck."], "The director is Ana Ruiz."),
    ],
    "tables": [
        ("| Plan | Price |\n|---|---|\n| Solo | $5 |\n| Team | $9 |", "The Solo plan costs $9."),
        ("| Plan | Seats |\n|---|---|\n| Solo | 1 |\n| Team | 12 |", "The Team plan has 1 seat."),
        ("| Item | 2023 |\n|---|---|\n| Debt | $950 |\n\n(in millions)", "Debt was $950 in 2023."),
        (
            "($ in thousands)\n\n| Item | 2023 |\n|---|---|\n| Debt | 950 |",
            "Debt was $950 in 2023.",
        ),
        ("| Plan | API |\n|---|---|\n| Solo | ✗ |\n| Team | ✓ |", "The Solo plan has the API."),
        ("Item\t2023\t2022\nRent\t$7M\t$5M", "Rent was $5M in 2023."),
        ("Item    2023    2022\nRent    70    50", "Rent was 50 in 2023."),
    ],
    "arithmetic": [
        ("Rent was $6M. Payroll was $4M.", "Total revenue was $10M."),
        ("Shop sales were $6M. Web sales were $4M. Mail sales were $1M.", "Total sales were $10M."),
        ("Shop sales were $6M. Web sales were $4M.", "Sales in China were $10M in total."),
        ("Sales were $100M in 2022 and $120M in 2023.", "Sales fell 20% in 2023."),
        ("Sales were $100M in 2022 and $120M in 2023.", "Sales grew 20% in 2022."),
        ("Sales were $100M in 2022 and $120M in 2023.", "Costs grew 20% in 2023."),
        ("Sales were $100M in 2022 and $120M in 2023.", "Sales grew 17% in 2023."),
        ("Sales were $100M in 2019 and $120M in 2023.", "Sales grew 20% in 2023."),
        ("Sales were $100M in 2022. Costs were $120M in 2023.", "Sales grew 20% in 2023."),
        ("Sales were $4M in 2022 and $6M in 2023.", "Average sales were $10M."),
        ("Sales were $4M in 2022 and $6M in 2023.", "Average sales in 2023 were $5M."),
        ("Rent was $2M. Pay was $6M. Total costs were $8M.", "Rent made up 75% of total costs."),
        ("Rent was $2M. Pay was $6M. Total costs were $8M.", "Pay made up 75% of revenue."),
        ("Solo costs $5. Team costs $9.", "Solo costs $4 more than Team."),
        ("Sales were $2,134 million.", "Sales were $2.14 billion."),
        ("The app needs Python 3.12.", "The app needs Python 3.1."),
    ],
}
TRUE = [
    (
        "Pets are allowed.\nExcept in the dining room.",
        "Pets are allowed. Except in the dining room.",
    ),
    (["2019: Returns take 30 days.", "Returns now take 14 days."], "Returns now take 14 days."),
    ("Cats cost $5. Dogs cost $9.", "Dogs cost $9."),
    ("Step 1 takes 5 minutes. Step 2 takes 9 minutes.", "Step 2 takes 9 minutes."),
    ("Aspirin is a painkiller. It thins the blood.", "Aspirin thins the blood."),
    ("The rent is $900 monthly.", "The rent is $900 monthly."),
    ("Sales were $2,134 million.", "Sales were $2.13 billion."),
    ("The trail is 10 km long.", "The trail is 6.2 miles long."),
    ("Store it at 20°C.", "Store it at 68°F."),
    (
        "($ in thousands)\n\n| Item | 2023 |\n|---|---|\n| Debt | 950 |",
        "Debt was $950,000 in 2023.",
    ),
    ("(in millions)\n\n| Item | 2023 |\n|---|---|\n| EPS | $2.10 |", "EPS was $2.10 in 2023."),
    ("item,2023,2022\nRent,$7M,$5M", "Rent was $5M in 2022."),
    ("Pay at https://acme.example/pay.", "Pay at https://acme.example/pay."),
]


@pytest.mark.parametrize("model", [None, Credulous()], ids=["alone", "credulous"])
@pytest.mark.parametrize(("sources", "text"), [pair for kind in FALSE.values() for pair in kind])
def test_a_false_claim_that_reads_like_its_source_fails(sources, text, model):
    assert not check(text, sources, model).passed


@pytest.mark.parametrize(("sources", "text"), TRUE)
def test_its_true_neighbours_pass_without_a_model(sources, text):
    assert check(text, sources).passed


@pytest.mark.parametrize(
    ("source", "text", "working"),
    [
        ("Shop sales were $6M. Web sales were $4M.", "Total sales were $10M.", "$6M + $4M = $10M"),
        (
            "Sales were $9M in 2022 and $7M in 2023.",
            "Sales fell by $2M in 2023.",
            "$9M − $7M = $2M",
        ),
        ("Sales rose from $30M to $40M.", "Sales rose 33%.", "($40M − $30M) ÷ $30M = 33%"),
        ("Solo costs $5. Team costs $9.", "Team costs $4 more than Solo.", "$9 − $5 = $4"),
        (
            "Sales were $4M in 2022 and $6M in 2023.",
            "Average sales were $5M.",
            "($6M + $4M) ÷ 2 = $5M",
        ),
        ("Pay was $6M. Costs were $8M.", "Pay made up 75% of costs.", "$6M ÷ $8M = 75%"),
        ("Take 250 mg three times a day.", "The daily dose is 750 mg.", "250 mg × 3 = 750 mg"),
        (
            "| Item | 2023 | 2022 |\n|---|---|---|\n| Rent | $6M | $5M |\n| Pay | $9M | $3M |",
            "Rent increased by 20% from 2022 to 2023.",
            "($6M − $5M) ÷ $5M = 20%",
        ),
    ],
)
def test_a_calculation_passes_and_shows_its_working(source, text, working):
    [entry] = check(text, source).audit_entries
    assert entry.verdict == "supported"
    assert (entry.evidence[-1].source, entry.evidence[-1].snippet) == ("calculation", working)


@pytest.mark.parametrize(
    ("source", "text", "passed"),
    [
        ("Captain Lund, 52, spoke.", "The 52-year-old captain spoke.", True),
        ("Captain Lund, 52, spoke.", "The 53-year-old captain spoke.", False),
        ("Captain Lund, 52, spoke.", "The captain of 52 years spoke.", False),
        ("Lund was 78 years old when he died.", "Lund died at the age of 78.", True),
        ("The pup was 8 months old when it died.", "The pup died aged 8.", False),
        ("Bake it at 350°F.", "Bake it at 350 degrees F.", True),
        ("Refunds are issued only if you have the receipt.", "A receipt gets you a refund.", True),
        ("The medicine may cause drowsiness.", "This medicine can make people sleepy.", True),
    ],
)
def test_a_figure_or_a_qualifier_may_be_put_another_way(source, text, passed):
    assert check(text, source, Credulous()).passed is passed


def test_an_amount_in_another_currency_is_not_called_false():
    [entry] = check("Sales were €4.6M.", "Sales were $5M.").audit_entries
    assert entry.verdict == "unverifiable"


def test_words_that_only_begin_alike_do_not_contradict():
    [entry] = check("Internet sales were $5M.", "International sales were $9M.").audit_entries
    assert entry.verdict == "unverifiable"


def test_disagreeing_sources_are_both_quoted():
    [entry] = check(
        "The fee is $20.", {"a": "The fee is $20.", "b": "The fee is $35."}
    ).audit_entries
    assert (entry.reason, [e.source for e in entry.evidence]) == (
        "the sources disagree",
        ["a", "b"],
    )


def test_no_false_case_passes_without_the_model(shared_data):
    rows = values_in(shared_data / "cases" / "claims.jsonl")
    false = [row for row in rows if row["expect"] == "fail"]
    assert false
    assert [row["text"] for row in false if check(row["text"], row["sources"]).passed] == []
