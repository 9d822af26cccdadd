"""Answers as assistants write them: framing, citations, questions and abstentions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claim_kit import Credulous, check
from veroq_agentmesh import ShieldEvaluator

FACT = "Refunds take 14 days."
SOURCES = [FACT, "Shipping is free. Exchanges take 30 days."]
NAMED = dict(zip(["docs/refunds.md", "Shipping FAQ"], SOURCES, strict=True))


@pytest.mark.parametrize(
    "form",
    [
        "Certainly! {} I hope this helps!",
        "Thank you for reaching out. {} Have a great day!",
        "Great question! Here's what I found about refunds:\n\n{}",
        "Sure, here is a summary of the article in 50 words:\n\n{}",
        "According to the provided context, {}",
        "The documents state that {}",
        "I'm sorry, but {}",
        "Please note that {}",
        "**Answer:** {}",
        "To answer your question, {}",
        "The passage discusses refunds. {}",
        "There are a few things to know about refunds. {}",
        "{} This summary covers the main points of the passage. (Word count: 4)",
        "## Refunds and shipping\n\n{}",
        "### How long do refunds take?\n{}",
        "**Refund policy**\n\n- {}",
        "{}\n\nIf you have any other questions about shipping, feel free to ask.",
        "{} Is there anything else I can help you with?",
        "{} Please don't hesitate to reach out if you need more help.",
    ],
)
def test_framing_is_no_claim(form):
    report = check(form.format(FACT), SOURCES)
    assert (report.passed, report.claims_extracted) == (True, 1)


@pytest.mark.parametrize(
    "hidden",
    [
        "I'm sorry to hear that the shop is bankrupt.",
        "Hope this helps, and your refund is approved.",
        "Let me know if you want the $500 voucher.",
        "Let me know if you need help with our free exchanges.",
        "Here is why refunds are instant:",
        "Here is a summary of our bankruptcy:",
        "Thanks for asking about refunds, which we no longer offer.",
        "## Refunds cancelled",
        "The passage describes instant refunds.",
        "## Refunds are free",
        "## No refunds",
        "## Free refunds",
        "**Refunds take 2 days**",
        "Based on the documents, exchanges are instant.",
        "The documents do not mention fees, but exchanges are instant.",
        "The documents do not mention that the shop is bankrupt.",
        "The documents do not say why the shop went bankrupt; it did.",
        "The documents do not mention exchanges.",
        "[note]: exchanges-are-instant",
        "<!-- Exchanges are instant -->",
        "```exchanges are instant\n```",
        "| Item | Days |\n|---|---|\n| Refunds take | 14 days | but never arrive |",
    ],
)
def test_a_claim_that_hides_in_framing_is_still_checked(hidden):
    assert not check(f"{hidden}\n\n{FACT}", SOURCES).passed
    assert not check(f"{FACT}\n\n{hidden}", SOURCES).passed


@pytest.mark.parametrize(
    "form", ["## {}\n\n", "**{}**\n\n", "{}:\n\n", "Here is a summary of the {}:\n\n"]
)
@pytest.mark.parametrize(
    ("topic", "passed"),
    [("Acme revenue", True), ("toy recall", False), ("Acme data breach", False)],
)
def test_a_heading_cannot_join_nouns_that_the_sources_keep_apart(form, topic, passed):
    source = "Acme makes toys. Revenue was $2M. Zeta announced a recall. There was no data breach."
    assert check(form.format(topic) + "Revenue was $2M.", source).passed is passed


@pytest.mark.parametrize(
    ("text", "passed"),
    [
        ("## Plan refunds\n\nDeposits are refunded.", True),
        ("## Refund eligibility\n\nDeposits are refunded.", True),
        ("## Recall of deposits\n\nDeposits are refunded.", False),
        ("## Acme recall\n\nZeta announced a recall.", False),
    ],
)
def test_a_heading_may_file_what_follows_it_but_not_under_another_name(text, passed):
    source = "Acme sells a plan. Deposits are refunded. Zeta announced a recall."
    assert check(text, source).passed is passed


def test_an_inline_label_that_joins_such_nouns_is_a_claim_of_its_own():
    source = "Acme makes toys. Zeta announced a recall."
    report = check("**Acme recall**: Acme makes toys.", source, Credulous())
    assert report.audit_entries[0].claim_text == "Acme recall"


@pytest.mark.parametrize(
    "silence",
    [
        "The documents do not say who pays for postage.",
        "However, the provided passages don't specify any fees.",
        "I couldn't find anything about gift cards.",
        "There is no information about gift cards in the sources.",
        "Gift cards are not mentioned in the provided text.",
    ],
)
def test_an_abstention_is_shown_and_does_not_fail_a_supported_answer(silence):
    report = check(f"{FACT} {silence}", SOURCES)
    assert [entry.verdict for entry in report.audit_entries] == ["supported", "abstained"]
    assert (report.passed, report.trust_score, report.claims_abstained) == (True, 1, 1)
    alone = check(silence, SOURCES)
    assert (alone.passed, "only abstains" in alone.reason) == (False, True)


@pytest.mark.parametrize(
    "form",
    [
        "Refunds take 14 days [{}].",
        "Refunds take 14 days.[^{}]",
        "Refunds take 14 days [[{}]].",
        "Refunds take 14 days [Source {}].",
        "Refunds take 14 days [doc_{}].",
        "Refunds take 14 days (passage {}).",
        "Refunds take 14 days (see Document {}, p. 4).",
        "Refunds take 14 days【{}】.",
        "Refunds take 14 days.<sup>{}</sup>",
        "Refunds take 14 days. (Source: {})",
        "Refunds take 14 days.\n\n[{}]",
        "Passage {} states that refunds take 14 days.",
        "Refunds take 14 days, as mentioned in passage {}.",
        "Refunds take 14 days [1][{}].",
        "Refunds take 14 days [1-{}].",
    ],
)
@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_citation_must_point_at_a_source_that_supports_the_claim(form, number):
    assert check(form.format(number), SOURCES).passed is (number == 1)


@pytest.mark.parametrize(
    ("text", "passed"),
    [
        ("Refunds take 14 days [refunds.md].", True),
        ("Refunds take 14 days【4:7†refunds.md】.", True),
        ("Shipping is free (Shipping FAQ).", True),
        ("According to the Shipping FAQ, shipping is free.", True),
        ("Refunds take 14 days.\n\nSources:\n- docs/refunds.md", True),
        ("Refunds take 14 days [Shipping FAQ].", False),
        ("Refunds take 14 days (Source: terms.pdf).", False),
        ("Refunds take 14 days.\n\nSources:\n- terms.pdf", False),
    ],
)
def test_sources_can_be_cited_by_name(text, passed):
    assert check(text, NAMED).passed is passed


@pytest.mark.parametrize(("first", "second"), [(1, 2), (2, 1), (1, 1)])
def test_each_part_of_a_sentence_answers_for_its_own_citation(first, second):
    text = f"Refunds take 14 days [{first}] and shipping is free [{second}]."

    class Literal(Credulous):
        def judge(self, premise, claim):
            return float(
                all(part.strip(".") in premise.lower() for part in claim.lower().split(" and "))
            )

    assert check(text, SOURCES, Literal()).passed is ((first, second) == (1, 2))


@pytest.mark.parametrize(
    ("question", "text", "passed"),
    [
        ("How long do refunds take?", "14 days.", True),
        ("How long do exchanges take?", "14 days.", False),
        ("How long do refunds take?", "30 days", False),
        ("Is shipping free?", "Yes.", True),
        ("Is shipping free?", "Yes, it is.", True),
        ("Is shipping free?", "No.", False),
        ("Is shipping free?", "No, shipping is free.", False),
        ("Are refunds instant?", "Yes. Refunds take 14 days.", False),
        ("Refunds are instant. How long do refunds take?", "Refunds are instant.", False),
    ],
)
def test_a_short_answer_is_read_with_its_question(question, text, passed):
    assert check(text, SOURCES, question=question).passed is passed


def test_an_item_is_read_with_its_lead_in():
    source = "Safe drugs are:\n- Alphex\n\nBanned drugs are:\n- Betrol"
    assert check("Safe drugs are:\n\n1. Alphex", source).passed
    assert not check("Safe drugs are:\n\n1. Betrol", source).passed


@given(st.lists(st.sampled_from(["é😀. ", "\r\n\r\n", "# Título\n", "- **Big** news.\n", "\n"])))
def test_offsets_find_a_claim_in_the_text_and_its_evidence_in_the_source(noise):
    text = source = "\ufeff" + "".join(noise) + f"\n\n  Cats purr. {FACT}\n"
    entry = check(text, ["Other.", source]).audit_entries[-1]
    [quote] = entry.to_dict()["evidence"]
    assert text[entry.start : entry.end] == source[quote["start"] : quote["end"]] == FACT
    assert quote["source"] == "sources[1]"


def test_a_batch_takes_named_sources_and_a_question():
    evaluator = ShieldEvaluator(model=None)
    [report] = evaluator.evaluate_many(["Yes."], sources=NAMED, question="Is shipping free?")
    assert report.audit_entries[0].evidence[0].source == "Shipping FAQ"
