"""Change any one value in a real log: the audit must fail, and name the place."""

import copy
import json
import os
import warnings
import zipfile
import zlib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from inspect_ai.log import convert_eval_logs

from agent_kit import run_agent
from corrlog_inspect import amend, backfill
from counterfoil_core import EvidenceError, InputError
from eval_kit import KEY, LEDGER, assert_confirmed, causes, faults, log_files, members_of, write

# Set to try every value, which takes a minute.
EVERY_VALUE = bool(os.environ.get("COUNTERFOIL_EVERY_VALUE"))


def run_agent_to_json():
    run_agent(log_format="json")


def paths(value, path=()):
    if isinstance(value, dict | list) and value:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from paths(value[key], (*path, key))
    else:
        yield path


def changed(members, path):
    table = members = copy.deepcopy(members)
    for key in path[:-1]:
        table = table[key]
    match table[path[-1]]:
        case bool(value):
            table[path[-1]] = not value
        case int(value) | float(value):
            table[path[-1]] = value + 1
        case str(value):
            table[path[-1]] = value[:-1] + ("2" if value.endswith("1") else "1")
        case list():
            table[path[-1]] = [{"text": "new"}]
        case _:
            table[path[-1]] = {"new": {"new": 1}}
    return members


def names_the_place(found, members, path):
    member, *path = path
    sample = members[member] if member.startswith("samples/") else None
    if path[0] == "samples":
        sample, path = members[member]["samples"][path[1]], path[2:]
    if "summaries" in member:
        return "summary_edited" in causes(found)
    if sample:
        found = [fault for fault in found if fault.sample == sample["id"]]
    # These two hold text on behalf of the fields that refer to them.
    if path[0] in ("attachments", "events_data"):
        return any(fault.fields for fault in found)
    wanted = (
        "reductions" if member == "reductions.json" else ".".join(path[: 1 + (path[0] == "eval")])
    )
    return any(field.startswith(wanted) for fault in found for field in fault.fields)


@pytest.mark.parametrize("record", [run_agent, run_agent_to_json])
def test_any_one_changed_value_fails_the_audit_and_is_named(replay, record):
    replay(record)
    (log,) = log_files()
    members = members_of(log)
    write(log, members)
    assert_confirmed()

    def check(path):
        write(log, changed(members, path))
        try:
            found = faults()
        except InputError as error:
            assert log in str(error)
        else:
            assert names_the_place(found, members, path), (path, found)

    if EVERY_VALUE:
        for path in paths(members):
            check(path)
    else:
        quick = settings(max_examples=80, suppress_health_check=list(HealthCheck))
        quick(given(st.sampled_from(list(paths(members))))(check))()


@pytest.mark.parametrize("record", [run_agent, run_agent_to_json])
@pytest.mark.parametrize(
    "options", [{}, {"resolve_attachments": "full"}, {"stream": True}], ids=str
)
def test_a_log_converted_there_and_back_passes(replay, record, options):
    replay(record)

    convert_eval_logs("logs", "json", "json", **options)
    convert_eval_logs("json", "eval", "eval", **options)

    assert assert_confirmed(["logs", "json", "eval"]).samples == 2


def test_a_score_cannot_be_moved_into_an_attachment_that_inspect_does_not_resolve(replay):
    replay(run_agent_to_json)
    members = members_of(log_files()[0])
    sample = members[""]["samples"][1]
    sample["attachments"]["ab"] = sample["scores"]["includes"]["value"]
    sample["scores"]["includes"]["value"] = "attachment://ab"
    write(log_files()[0], members)

    assert "score_changed" in causes(faults())


def test_a_member_cannot_pose_as_the_score_that_it_hides(replay):
    replay(run_agent_to_json)
    members = members_of(log_files()[0])
    sample = members[""]["samples"][1]
    sample["scores.includes.answer"] = sample["scores"]["includes"].pop("answer")
    write(log_files()[0], members)

    assert "score_changed" in causes(faults())


def test_results_that_only_inspects_reader_of_headers_would_see_are_refused(replay):
    replay(run_agent_to_json)
    log = Path(log_files()[0])
    log.write_text('{"results": {"total_samples": 9},' + log.read_text()[1:])

    with pytest.raises(InputError, match="'results' twice"):
        faults()


def test_two_samples_cannot_swap_their_places_in_the_archive(recorded):
    members = members_of(log_files()[0])
    peru, france = (f"samples/{name}_epoch_1.json" for name in ("peru", "france"))
    members[peru], members[france] = members[france], members[peru]
    write(log_files()[0], members)

    assert causes(faults()).count("sample_edited") == 2


def test_summaries_that_show_other_scores_fail_and_cannot_be_signed(recorded):
    members = members_of(log_files()[0])
    for summary in members["summaries.json"]:
        summary["scores"]["match"]["value"] = "C"
    write(log_files()[0], members)

    assert causes(faults()) == ["summary_edited"] * 2
    with pytest.raises(EvidenceError, match="its summary differs"):
        amend("logs", LEDGER, KEY, reason="tidied")
    with pytest.raises(EvidenceError, match="its summary differs"):
        backfill("logs", "another.jsonl", KEY)


def test_of_two_members_with_one_name_the_one_that_inspect_reads_is_compared(recorded):
    header = members_of(log_files()[0])["header.json"]
    header["results"]["scores"][0]["metrics"]["accuracy"]["value"] = 0.813
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(log_files()[0], "a") as archive:
        archive.writestr("header.json", json.dumps(header))

    assert causes(faults()) == ["figure_changed"]


def test_an_archive_with_another_in_front_of_it_is_refused(recorded):
    log = Path(log_files()[0])
    log.write_bytes(log.read_bytes() * 2)

    with pytest.raises(InputError, match="zip readers would not agree"):
        faults()


def test_a_member_that_holds_more_than_its_archive_states_is_refused(recorded):
    header = json.dumps(members_of(log_files()[0])["header.json"]).encode()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(log_files()[0], "a") as archive:
        archive.writestr("header.json", header + b" " * 2**24, zipfile.ZIP_ZSTANDARD)
        member = archive.getinfo("header.json")
        member.file_size, member.CRC = len(header), zlib.crc32(header)

    with pytest.raises(InputError, match=f"larger than {len(header):,} bytes"):
        faults()


def test_a_figure_written_as_text_is_refused_though_inspect_would_read_it(recorded):
    members = members_of(log_files()[0])
    members["header.json"]["results"]["scores"][0]["metrics"]["accuracy"]["value"] = "0.9"
    write(log_files()[0], members)

    with pytest.raises(InputError, match="the value of match/accuracy is not a number"):
        backfill("logs", "another.jsonl", KEY)


def test_a_json_log_is_read_alike_wherever_its_chunks_end(replay):
    replay(run_agent_to_json)
    log = Path(log_files()[0])
    text = log.read_text().replace('"version": 2,', '"version": 2.0e0,', 1)

    for padding in range(2**18 - 24, 2**18 + 1):
        log.write_bytes(b" " * padding + text.replace("\n", "\r\n").encode())
        assert faults() == []
