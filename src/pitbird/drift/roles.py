"""The ARIA roles. A page may put any text into `role`, so only these words reach a message."""

_WIDGETS = """button checkbox combobox gridcell link listbox menu menubar menuitem menuitemcheckbox menuitemradio option
progressbar radio radiogroup scrollbar searchbox slider spinbutton switch tab tablist tabpanel textbox tree treegrid
treeitem"""
_LANDMARKS = "alertdialog banner complementary contentinfo dialog form main navigation region search"
_CONTENT = """alert application article blockquote caption cell code columnheader definition document feed figure grid
group heading img list listitem log marquee math meter note paragraph row rowgroup rowheader separator status table term
time timer toolbar tooltip"""

ROLES = frozenset(f"{_WIDGETS} {_LANDMARKS} {_CONTENT}".split())
_FIELDS = frozenset({"textbox", "searchbox", "spinbutton", "combobox", "listbox", "slider"})


def noun_for(role: str) -> str:
    return "field" if role in _FIELDS else role if role in ROLES else "element"
