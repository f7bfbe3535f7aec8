"""Web components: every control is in a shadow root of its own, and a lifecycle adds a vehicle."""

FLOW = {
    "url": "/",
    "kind": "lifecycle",
    "steps": [
        {"click": {"role": "button", "name": "Add vehicle"}},
        {"fill": {"label": "Plate", "value": "B-PB 42"}},
        {"select": {"label": "Depot", "value": "North"}},
        {"click": {"test_id": "save"}},
    ],
    "outcomes": [{"text": "Vehicle added"}],
}

CHANGES = {
    "new_element_prefix": "harmless",
    "generated_ids": "harmless",
    "more_vehicles": "harmless",
    "more_depots": "harmless",
    "icons_in_buttons": "harmless",
    "wrapped_in_a_card": "harmless",
    "save_becomes_delete": "real",
    "plate_becomes_required": "real",
    "fields_swap_places": "real",
    "depot_becomes_radios": "real",
    "new_consent_box": "real",
    "dialog_becomes_inline": "real",
}

COMPONENTS = """
const define = (name, render) => customElements.define(`ui-${name}`, class extends HTMLElement {
  connectedCallback() { this.shadowRoot ?? (this.attachShadow({ mode: "open" }).innerHTML = render(this)); }
});
define("button", () => `<button>ICON<slot></slot></button>`);
define("field", (host) => `<label for=ID>${host.dataset.label}</label><input id=ID ${host.dataset.more ?? ""}>`);
define("select", () => `<label for=ID>Depot</label><select id=ID>DEPOTS</select>`);
define("card", () => `<div><div><slot></slot></div></div>`);
define("vehicle", (host) => `<span>${host.dataset.plate}</span><ui-button>Edit</ui-button>`);
add.onclick = () => (editor.hidden = false);
save.onclick = () => { editor.hidden = true; said.textContent = "Vehicle added"; };
"""


def respond(request):
    change = request.change
    more = "data-more=required" if change == "plate_becomes_required" else ""
    plate = f"<ui-field data-label=Plate {more}></ui-field>"
    radios = "<label><input type=radio name=d> North</label><label><input type=radio name=d> South</label>"
    depot = radios if change == "depot_becomes_radios" else "<ui-select></ui-select>"
    fields = depot + plate if change == "fields_swap_places" else plate + depot
    if change == "new_consent_box":
        fields += "<ui-field data-label='Share location' data-more='type=checkbox'></ui-field>"
    if change == "wrapped_in_a_card":
        fields = f"<ui-card>{fields}</ui-card>"
    vehicles = "".join(
        f"<ui-vehicle data-plate=P{n}></ui-vehicle>" for n in range(11 if change == "more_vehicles" else 2)
    )
    depots = ["North", "South", *["East", "West"] * (change == "more_depots")]
    script = (
        COMPONENTS.replace(
            "ICON", "<svg aria-hidden=true width=8 height=8></svg>" if change == "icons_in_buttons" else ""
        )
        .replace("ID", "r-7f3" if change == "generated_ids" else "r-001")
        .replace("DEPOTS", "".join(f"<option>{name}" for name in depots))
    )
    page = f"""<main><ui-button id=add>Add vehicle</ui-button><div>{vehicles}</div><p id=said></p></main>
        <div id=editor hidden {"" if change == "dialog_becomes_inline" else "role=dialog"}>{fields}
        <ui-button id=save data-testid=save>{"Delete" if change == "save_becomes_delete" else "Save"}</ui-button></div>
        <script>{script}</script>"""
    return page.replace("ui-", "fl-") if change == "new_element_prefix" else page
