"""What is read from a stream that ends well."""

import asyncio
import json
import subprocess
import sys
from dataclasses import astuple
from itertools import pairwise

import pytest
import uvloop
from hypothesis import given, settings
from hypothesis import strategies as st

from app.providers.base import complete
from app.providers.read_gate import CAN_HOLD, ReadGate
from app.providers.receipt import Receipt
from app.providers.sse import EventReader
from app.providers.types import Deadlines, Finished, Request, Text
from tests.providers.asking import HELLO, ask, events, opened
from tests.support.fake_provider import Gate
from tests.support.fake_wire import DONE, AnthropicWire, OpenAIWire, frame

WIRE = OpenAIWire()


def usage(prompt, completion, **more):
    return {"prompt_tokens": prompt, "completion_tokens": completion, **more}


def counts(completion):
    return astuple(completion.receipt.usage)


def test_text_comes_chunk_by_chunk_and_then_the_ending(fake, protocol):
    fake.script("m", "Hello there", chunk_size=6, usage=(3, 4), reported_model="m-0301")
    raw_reason = {"openai": "stop", "responses": "completed", "anthropic": "end_turn"}[protocol]
    assert events(fake, protocol) == [
        Text("Hello "),
        Text("there"),
        Finished("done", raw_reason),
    ]


def test_each_answer_carries_the_model_id_that_was_reported_for_it(fake, protocol):
    for reported in ("m-0301", "m-0613"):
        fake.script("m", reported_model=reported)
        assert ask(fake, protocol).receipt.reported_model == reported


def test_odd_chunks_are_read_past(fake):
    frames = [
        frame({"choices": [], "model": "", "prompt_filter_results": []}),
        b": OPENROUTER PROCESSING\n\n",
        frame({"choices": None, "error": None}),
        WIRE.chunk(None),
        WIRE.chunk({"content": None, "tool_calls": []}),
        b"data:\n\n",
        WIRE.chunk({"content": [{"type": "text", "text": "One"}, {"type": "image_url"}, " two"]}),
        frame({"choices": [{"index": 1, "delta": {"content": "a second choice"}}]}),
        WIRE.chunk({"content": " three"}, "stop"),
        WIRE.chunk({"content": ""}),
    ]
    fake.script("m", frames=frames)
    assert ask(fake).text == "One two three"


def test_anthropic_events_and_blocks_of_unknown_types_are_read_past(fake):
    wire = AnthropicWire()
    redacted = wire.event(
        "content_block_start", index=0, content_block={"type": "redacted_thinking", "data": "x"}
    )
    fake.script(
        "m", frames=[wire.start(1), wire.ping, redacted, wire.event("novelty"), wire.text("Hi"), wire.end()]
    )
    answer = ask(fake, "anthropic")
    assert (answer.text, answer.reasoning) == ("Hi", "")


@pytest.mark.parametrize("chunk_size", [1, 100])
@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("a\u2028b\u2029c\x85d\r\ne", "a\u2028b\u2029c\x85d\r\ne"),
        ("a\x00b", "a\ufffdb"),
        ("a\ud83d\ude00b", "a😀b"),
        ("a\ud83db\ude00", "a\ufffdb\ufffd"),
        ("a\ud83d", "a\ufffd"),
        ("data: [DONE]\n\n", "data: [DONE]\n\n"),
    ],
    ids=["line separators", "NUL", "split pair", "lone halves", "half at the end", "the end marker"],
)
def test_awkward_characters_do_not_cost_the_answer(fake, protocol, sent, kept, chunk_size):
    fake.script("m", sent, chunk_size=chunk_size, reasoning="x\x00\udc00")
    answer = ask(fake, protocol)
    assert (answer.text, answer.reasoning) == (kept, "x\ufffd\ufffd")


def test_broken_utf8_and_raw_control_characters_do_not_cost_the_answer(fake):
    fake.script("m", frames=[b'data: {"choices":[{"delta":{"content":"a\xe6\x00\tb"}}]}\n\n', WIRE.end()])
    assert ask(fake).text == "a\ufffd\ufffd\tb"


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from(["\n", "\r\n", "\r"]), st.lists(st.integers(0, 120)))
def test_events_are_the_same_wherever_the_network_cuts_them(line_end, cuts):
    stream = '\ufeffdata: {"a": "é\u2028"}\n\n: ping\n\nevent: x\nid: 1\ndata:{"b":\ndata: 2}\n\n'
    body = stream.replace("\n", line_end).encode()
    edges = sorted({0, *cuts, len(body)})
    reader = EventReader()
    found = [data for start, end in pairwise(edges) for data in reader.feed(body[start:end])]
    assert [json.loads(data) for data in found] == [{"a": "é\u2028"}, {"b": 2}]


def test_a_last_event_with_no_blank_line_after_it_is_read(fake):
    fake.script("m", frames=[WIRE.text("Hi"), WIRE.chunk({}, "stop").rstrip()])
    assert ask(fake).finished.reason == "done"


def test_cumulative_usage_is_not_added_up(fake):
    frames = [WIRE.chunk({"content": "x"}, usage=usage(9, n)) for n in (1, 2, 3)]
    fake.script("m", frames=[*frames, WIRE.chunk({}, "stop", usage=usage(None, "many")), DONE])
    assert counts(ask(fake)) == (9, 3, False)


def test_reasoning_that_is_counted_only_in_the_total_is_output(fake):
    fake.script("m", frames=[WIRE.chunk({"content": "x"}, "stop", usage=usage(9, 1, total_tokens=110)), DONE])
    assert counts(ask(fake)) == (9, 101, False)


def test_usage_that_never_comes_is_estimated_and_marked(fake, protocol):
    fake.script("m", "x" * 360, reasoning="y" * 40, usage=False)
    assert counts(ask(fake, protocol)) == (
        3,
        100 + (protocol == "anthropic"),
        True,
    )  # it opens with a count of 1


def test_a_connection_lost_after_the_finish_reason_costs_only_the_usage(fake):
    gate = Gate(after=1)
    fake.script("m", frames=[WIRE.chunk({"content": "Hi"}, "stop")], gate=gate, drop_after=1)
    text, _ = events(fake, gate=gate, receipt=(receipt := Receipt()))
    assert (text, receipt.usage.estimated) == (Text("Hi"), True)


def test_a_finished_answer_does_not_wait_long_for_its_usage(fake, monkeypatch):
    monkeypatch.setattr("app.providers.remote.USAGE_SECONDS", 0.05)
    fake.script("m", frames=[WIRE.chunk({"content": "Hi"}, "stop")], gate=Gate(after=1), pings=True)
    assert ask(fake).receipt.usage.estimated


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        *((raw, "done") for raw in ("stop", "STOP", "end_turn", "eos", "stop_sequence")),
        *((raw, "cut_off") for raw in ("length", "max_tokens", "model_context_window_exceeded")),
        *((raw, "filtered") for raw in ("content_filter", "refusal")),
        *((raw, "unknown") for raw in ("tool_calls", "something_new")),
    ],
)
@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
def test_finish_reasons_are_mapped_and_the_raw_one_kept(fake, protocol, raw, reason):
    fake.script("m", finish_reason=raw)
    finished = ask(fake, protocol).finished
    assert (finished.reason, finished.raw_reason) == (reason, raw)


@pytest.mark.parametrize(
    ("raw", "reason"), [("max_output_tokens", "cut_off"), ("content_filter", "filtered")]
)
def test_an_incomplete_response_is_marked_with_its_reason(fake, raw, reason):
    fake.script("m", finish_reason=raw)
    assert ask(fake, "responses").finished == Finished(reason, raw)


def test_done_shows_that_an_answer_with_no_finish_reason_is_whole(fake):
    fake.script("m", frames=[WIRE.text("Hi"), frame({"choices": [], "usage": usage(3, 4)}), DONE])
    answer = ask(fake)
    assert (answer.text, answer.finished, counts(answer)) == ("Hi", Finished("unknown"), (3, 4, False))


@pytest.mark.parametrize("asks_for_stream", [True, False])
def test_a_reply_that_is_one_json_object_is_read(fake, protocol, asks_for_stream):
    fake.script("m", "Yes\n\ndata: no", reasoning="Hm.", usage=(3, 4), reported_model="m-1", streams=False)
    answer = ask(fake, protocol, endpoint={"stream": asks_for_stream})
    assert (answer.text, answer.reasoning, answer.finished.reason) == ("Yes\n\ndata: no", "Hm.", "done")
    assert (counts(answer), answer.receipt.reported_model) == ((3, 4, False), "m-1")
    assert fake.requests[0].body["stream"] == asks_for_stream


def test_a_reply_that_does_not_stream_has_until_the_total_deadline(fake):
    fake.script("m", "Yes", first_delay=0.1)
    deadlines = Deadlines(first_token=0.01, silence=0.01)
    assert ask(fake, endpoint={"stream": False}, deadlines=deadlines).text == "Yes"
    assert "stream_options" not in fake.requests[0].body


def test_the_host_that_a_router_names_is_kept(fake):
    fake.script("m", host="Birch Cloud")
    assert ask(fake).receipt.host == "Birch Cloud"


def test_a_refusal_in_its_own_field_is_the_answer(fake):
    fake.script("m", frames=[WIRE.chunk({"content": None, "refusal": "I can't help."}), WIRE.end()])
    assert ask(fake).text == "I can't help."


def test_cancelling_the_reader_hangs_up(fake, protocol):
    gate = Gate(after=1)
    fake.script("m", gate=gate)

    async def run():
        async with opened(fake, protocol) as provider:
            reader = asyncio.create_task(complete(provider, Request("m", HELLO)))
            await asyncio.to_thread(gate.reached.wait, 30)
            reader.cancel()
            assert await asyncio.to_thread(fake.requests[0].hung_up.wait, 30)

    asyncio.run(run())


def test_two_hundred_streams_are_open_at_once(fake):
    gate = Gate(after=1)
    fake.script("m", "One two", chunk_size=4, gate=gate)

    async def run():
        async with opened(fake) as provider:
            streams = [provider.stream(Request("m", HELLO), Receipt()) for _ in range(200)]
            assert set(await asyncio.gather(*map(anext, streams))) == {Text("One ")}
            gate.open()
            for stream in streams:
                text, finished = [event async for event in stream]
                assert (text, finished.reason) == (Text("two"), "done")

    asyncio.run(run())


@pytest.mark.slow
def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, app.providers; print({'aiohttp', 'ctranslate2', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.skipif(not CAN_HOLD, reason="Streams are held only on Linux.")
def test_a_held_stream_waits_in_its_connection_and_leaves_that_ready_for_the_next(fake, protocol):
    pause, gate = Gate(after=1), ReadGate()
    fake.script("m", "One two three four", chunk_size=4, gate=pause)
    gate.is_holding = True

    async def run():
        async with opened(fake, protocol) as provider:
            stream = provider.stream(Request("m", HELLO, gate=gate), Receipt())
            assert await anext(stream) == Text("One ")
            following = asyncio.ensure_future(anext(stream))
            await asyncio.sleep(0)
            pause.open()
            assert not (await asyncio.wait([following], timeout=0.3))[0]
            gate.is_holding = False
            gate.let_through()
            rest = [await following, *[event async for event in stream]]
            return rest, await complete(provider, Request("m", HELLO))

    (*texts, finished), second = uvloop.run(run())
    assert ("".join(event.text for event in texts), finished.reason) == ("two three four", "done")
    assert second.text == "One two three four"


@pytest.mark.parametrize("ending", [{}, {"drop_after": 2}])
def test_what_is_held_is_read_when_the_server_closes_or_sends_much(fake, ending):
    text, gate = "two" if ending else "two " * 10_000, ReadGate()
    fake.script("m", frames=[WIRE.text("One "), WIRE.text(text) + WIRE.end()], delay=0.05, **ending)
    gate.is_holding = True
    assert ask(fake, gate=gate).text == f"One {text}"
