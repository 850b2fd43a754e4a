"""A page that chats with an agent, steps through its loop, and lets you edit its past.

    web_app(lambda: MiniAgent(model="local", tools=[calculator])).launch()

The page has no loop of its own. Step takes one message from `agent.steps()`, and Run takes them
all. An edit changes `agent.messages`, which is all the state there is. Both are in visit.py. This
file lays out the page, and says what each button does.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ...agent import Function, MiniAgent, html_rows
from .._shared.optional import needs
from ..conversation import as_json
from .drawing import draw
from .visit import Visit

with needs("web"):
    import gradio as gr

    from .serving import launch_settings

WARNING = "Later messages are dropped. What tools have already done is not undone."


def web_app(new_agent: Callable[[], MiniAgent]) -> Any:
    """Return a Gradio app, which calls `new_agent` for each visitor. Start it with `.launch()`."""

    def arrive() -> Iterator[Any]:
        yield {state: (visit := Visit(new_agent()))}
        yield from watch(visit)

    def start(job: Function, visit: Visit, text: str) -> Iterator[Any]:
        if visit.start(partial(job, visit, text)) and job in (Visit.run, Visit.step):
            yield {prompt: ""}
        yield from watch(visit)

    def watch(visit: Visit) -> Iterator[Any]:
        """Redraw whatever has changed, ten times a second, until the work ends."""
        busy, shown, began = True, dict[Any, Any](), time.monotonic()
        while busy:
            time.sleep(0.1 if shown else 0.02)
            busy, seconds = visit.busy.locked(), f"{time.monotonic() - began:.0f} s"
            view: Any = {button: gr.update(interactive=not busy) for button in starters}
            view[stop] = gr.update(interactive=busy and not visit.stopped)
            view[status] = html_rows([("working", seconds) if busy else ("error", visit.error)])
            view[approval], view[question] = gr.update(visible=bool(visit.question)), visit.question
            view[talk] = draw(visit.agent.messages, busy)
            yield {part: view[part] for part in view if view[part] != shown.get(part)} or gr.skip()
            shown = view

    def choose(visit: Visit, clicked: gr.EventData) -> tuple[str, str]:
        return visit.choose(clicked.at, clicked.call)

    with gr.Blocks(title="MiniAgent", analytics_enabled=False, delete_cache=(600, 600)) as app:
        state, saved = gr.State(delete_callback=Visit.stop), gr.Textbox(visible=False)
        with gr.Column(elem_id="outside"):  # head.html puts the two columns side by side.
            talk = gr.HTML(elem_id="talk", js_on_load="setUp(element, trigger, watch)")
            status = gr.HTML(elem_id="status")
            with gr.Row(visible=False, elem_id="approval") as approval:
                question = gr.Textbox(label="Allow this?", interactive=False, autoscroll=False)
                allow, refuse = gr.Button("Allow", variant="primary"), gr.Button("Refuse")
            with gr.Row():
                prompt = gr.Textbox(label="Prompt", placeholder="Leave it empty to go on.")
                run, step, stop = gr.Button("Run"), gr.Button("Step"), gr.Button("Stop")
        with gr.Row(elem_id="inside"):
            editor = gr.Textbox(label="Edit a message", info=WARNING, lines=3, autoscroll=False)
            rerun = gr.Button("Run from here")
            request = gr.Code(label="The exact request", language="json", wrap_lines=True)
            download, upload = gr.Button("Download"), gr.UploadButton("Open")
        starters = [run, step, rerun, upload]
        page = [state, talk, status, approval, question, prompt, stop, *starters]

        # Each line names an event, the function that it calls, its inputs, and what it may redraw.
        on = partial(gr.on, show_progress="hidden", concurrency_limit=None)
        on(app.load, arrive, None, page)
        on([run.click, prompt.submit], partial(start, Visit.run), [state, prompt], page)
        on(step.click, partial(start, Visit.step), [state, prompt], page)
        on(rerun.click, partial(start, Visit.edit), [state, editor], page)
        on(upload.upload, partial(start, Visit.open), [state, upload], page)
        on(stop.click, Visit.stop, state)
        on(allow.click, partial(Visit.answer, verdict=True), [state, question])
        on(refuse.click, partial(Visit.answer, verdict=False), [state, question])
        on(talk.click, choose, state, [editor, request])
        fetched = on(download.click, lambda visit: as_json(visit.agent), state, saved)
        fetched.success(None, saved, js="text => download(text)")
    app.launch = partial(app.launch, **launch_settings(app))
    return app
