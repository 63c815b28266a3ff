"""The functions that PonyGE2's progsys grammars call. A printed program gets those that it uses."""

HELPERS = {
    "div": "def div(a, b):\n    return a / b if b > 0.00001 else a",
    "divInt": "def divInt(a, b):\n    return a // b if b > 0.00001 else a",
    "mod": "def mod(a, b):\n    return a % b if b > 0.00001 else a",
    **{
        name: f"def {name}(items, at):\n    return items[at % len(items)] if items else {zero!r}"
        for name, zero in {
            "getIndexBoolList": False,
            "getIndexIntList": 0,
            "getIndexFloatList": 0.0,
            "getIndexStringList": "",
            "getCharFromString": "",
        }.items()
    },
    "setListIndexTo": "def setListIndexTo(items, at, item):\n"
    "    if items:\n        items[at % len(items)] = item",
    "deleteListItem": "def deleteListItem(items, at):\n"
    "    if items:\n        del items[at % len(items)]",
    "saveChr": "def saveChr(code):\n    return chr(code % 128)",
    "saveOrd": "def saveOrd(text):\n    return ord(text[0]) if len(text) else 32",
    "saveSplit": "def saveSplit(text, mark):\n    return text.split(mark) if mark else []",
    "saveRange": "def saveRange(start, stop):\n    return range(start, min(stop, start + 10000))",
}
