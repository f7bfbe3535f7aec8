from dataclasses import replace

from tests.notify.sending import PAGE, posted, send


async def test_markup_and_mentions_stay_text(site):
    page = replace(PAGE, title="<!channel> *down*", text="<@U1> & <https://evil.example|click>")
    await send({"slack": site.serve("/services/T/B/X", "ok")}, page)
    (message,) = posted(site)
    assert [block["text"] for block in message["blocks"]] == [
        {"type": "plain_text", "emoji": False, "text": "🔴 &lt;!channel&gt; *down*"},
        {"type": "plain_text", "emoji": False, "text": "&lt;@U1&gt; &amp; &lt;https://evil.example|click&gt;"},
    ]
    assert (message["text"], message["mrkdwn"]) == ("🔴 &lt;!channel&gt; *down*", False)


async def test_long_texts_are_cut_to_the_limits_and_a_cut_title_is_repeated_in_full(site):
    await send({"slack": site.serve("/hook", "ok")}, replace(PAGE, title="t" * 200, text="<" * 5000))
    header, section = (block["text"]["text"] for block in posted(site)[0]["blocks"])
    assert len(header) <= 150 and len(section) <= 3000
    assert "t" * 200 in section and section.endswith("&lt;…")


async def test_no_text_makes_no_empty_block(site):
    await send({"slack": site.serve("/hook", "ok")}, replace(PAGE, text=" ", resolves=True))
    assert [block["text"]["text"] for block in posted(site)[0]["blocks"]] == ["🟢 Errors are at 9%"]


async def test_an_archived_channel_is_named_and_not_retried(site):
    result = await send({"slack": site.serve("/services/T/B/X", "channel_is_archived", 410)})
    assert (result.error, result.retry_after) == ("127.0.0.1 answered 410: channel_is_archived", None)
