"""A result must be the record that was asked for."""

import uuid

import pytest

from ibex_examples import Call, passes
from ibex_wrappers import blocks_of

ORDER = ("get_order", {"order_id": 7})


@pytest.mark.parametrize(
    ("tool", "arguments", "output"),
    [
        ("get_order", {"order_id": 7}, {"id": 8}),
        ("get_order", {"order_id": 7.0}, {"order_id": 8.0}),
        ("get_user", {"username": "ann"}, {"username": "joann"}),
        ("get", {"id": "7"}, {"data": {"id": 17}}),
        ("getOrder", {"orderId": "A1"}, {"order": {"order_id": "A2"}}),
        ("get_issue", {"repo": "a", "issue_number": 7}, {"id": 991, "number": 8}),
        ("get_pull_request", {"pullNumber": 7}, {"id": 56, "number": 8}),
        ("getIssue", {"issueIdOrKey": "AB-1"}, {"id": "1002", "key": "AB-2"}),
        ("get_user_profile", {"user_id": "U1"}, {"ok": True, "user": {"id": "U2"}}),
        ("obtener_cliente", {"id_cliente": 5}, {"id_cliente": 6}),
        ("get_video", {"video_id": "a1"}, {"items": [{"id": "b2"}]}),
        ("get_quote", {"symbol": "AAPL"}, [{"symbol": "MSFT"}]),
        ("get_order", {"order_id": 7}, {"content": [{"type": "text", "text": '{"order_id": 8}'}]}),
        ("get_user", {"user_id": "ann_lee_12"}, {"name": "Bo Lee"}),
    ],
)
def test_another_record_than_the_one_asked_for_is_stopped(tool, arguments, output):
    assert Call(output, tool, arguments).result().verdict.dimensions["identity"].status == "fail"


@pytest.mark.parametrize(
    ("tool", "arguments", "right", "wrong"),
    [
        ("get_order", {"order_id": uuid.UUID(int=7)}, *({"id": uuid.UUID(int=n)} for n in (7, 8))),
        ("get_post", {"post_id": 2**62}, {"id": str(2**62)}, {"id": 2**62 + 1}),
        ("get_invoice", {"invoice": "INV-7"}, {"number": "INV-7"}, {"number": "INV-8"}),
        ("get_pod", {"name": "web"}, *({"metadata": {"name": n}} for n in ("web", "db"))),
        ("drive_get", {"fileId": 12}, {"id": 12, "size": 5}, {"id": 13, "size": 5}),
        ("stripe_api", {"customer_id": "cus_A1"}, {"id": "cus_A1"}, None),
        ("get_meta", {"file_id": "f-1"}, {"id": "u-2"}, {"id": "f-2"}),
        (*ORDER, [[{"order_id": 7}]], [[{"order_id": 8}]]),
        (*ORDER, *({"results": [{"records": [{"id": n}]}], "done": True} for n in (7, 8))),
        (*ORDER, "[(7, 'Ann', 3.5)]", "[(8, 'Ann', 3.5)]"),
        (*ORDER, *({"columns": ["n", "id"], "rows": [[1, n]]} for n in (7, 8))),
        ("get_city", {"name": "NYC"}, {"name": "New York"}, None),
        ("get_weather", {"city": "köln"}, {"city": "cologne"}, None),
        (*ORDER, {"items": [{"id": 1}], "total": 30}, None),
        ("list_orders", {"user_id": 7}, [{"user_id": 8}] * 1500 + [{"user_id": 7}], None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_swap_is_told_from_the_right_record(tool, arguments, right, wrong):
    assert passes(right, tool, arguments)
    assert wrong is None or not passes(wrong, tool, arguments)


@pytest.mark.parametrize(
    "record",
    [
        "created: 2024-12-01 12:00\nid_: '{}'\n",
        "- id: {}\n  total: 120",
        "Order ID: {}\nTotal: 5",
        "# Boots\n\n**Order ID:** {}",
        "Order #{} has shipped.",
        "Order(id={}, total=5)",
        "<order><id>{}</id></order>",
        '<order id="{}"><total>5</total></order>',
        "| total | id |\n|---|---|\n| 5 | {} |",
        "注文ID：{}\n合計：5",
    ],
)
@pytest.mark.parametrize("wrap", [str, blocks_of])
def test_a_record_in_text_must_be_the_one_asked_for(record, wrap):
    other, asked = (Call(wrap(record.format(n)), "get_order", {"order_id": 12}) for n in (13, 12))
    assert [finding.rule for finding in other.result().findings] == ["identity.unrelated_record"]
    assert asked.result().passed


@pytest.mark.parametrize("record", ["订单号：{}", '{{"订单号": {}}}'])
def test_an_id_may_be_named_in_chinese(record):
    assert not Call(record.format(13), "查询订单", {"订单号": 12}).result().passed
    assert Call(record.format(12), "查询订单", {"订单号": 12}).result().passed


@pytest.mark.parametrize(
    ("tool", "output"),
    [
        ("get_order", "Customer ID: 13"),
        ("get_order", '<order><item id="13"/></order>'),
        ("get_order", "total: 5\ncustomer:\n  id: 13"),
        ("get_order", "items:\n- id: 13"),
        ("get_order", "id: 13\nformerly: 12"),
        ("get_order", "Order ID: ORD-0012"),
        ("get_order", "Order shipped on 3 May"),
        ("get_order", "Order: 1984, by Orwell"),
        ("get_order_customer", "id: 13"),
        ("duplicate_order", "Order 13 is ready"),
    ],
)
def test_the_id_of_something_else_is_no_swap(tool, output):
    assert Call(output, tool, {"order_id": 12}).result().passed


def test_an_id_may_be_written_in_groups_and_asked_for_beside_other_arguments():
    arguments = {"account_number": "12345678", "bank": "north"}
    assert Call("Account Number: 1234 5678", "get_account", arguments).result().passed
    assert not Call("Account Number: 1234 9999", "get_account", arguments).result().passed


@pytest.mark.parametrize(
    ("tool", "argument", "field"),
    [
        ("get_merge_request", "merge_request_iid", "iid"),
        ("get_pull_request", "pull_request_number", "number"),
        ("get_task", "task_gid", "gid"),
        ("fetch_call", "call_sid", "sid"),
        ("query", "order_no", "orderNo"),
        ("retrieve_page", "page_id", "id"),
    ],
)
def test_an_id_is_known_by_the_names_that_services_give_it(tool, argument, field):
    assert not Call({field: 13, "title": "Plan"}, tool, {argument: 12}).result().passed
    assert Call({field: 12, "title": "Plan"}, tool, {argument: 12}).result().passed


@pytest.mark.parametrize("argument", ["page_id", "page_no", "request_id"])
def test_a_cursor_or_a_request_id_names_no_record(argument):
    assert Call({argument: 13, "rows": [1]}, "list_orders", {argument: 12}).result().passed


def test_a_page_may_be_asked_for_by_a_link_that_holds_its_uuid():
    own, other = (f"{digit * 8}-2cf9-4fdf-8782-e53db20768a5" for digit in "12")
    arguments = {"page_id": "https://example.com/Plan-" + own.replace("-", "")}
    assert Call({"id": own}, "retrieve_page", arguments).result().passed
    assert not Call({"id": other}, "retrieve_page", arguments).result().passed
