"""Flatten one language of the OHF-Voice/intents repository into a hassil grammar and a list of test cases.

OUT_DIR gets LANGUAGE.yaml and LANGUAGE.cases.jsonl, which home_assistant.py reads.
"""

import argparse
import json
from pathlib import Path

import yaml


def load(path):
    return yaml.safe_load(path.read_text("utf-8"))


def block(source, combination):
    slots, required = dict(source.get("slots", {})), dict(source.get("requires_context", {}))
    if domains := source.get("name_domains"):
        required["domain"] = (
            combination["name_domain_groups"][domains] if isinstance(domains, str) else domains
        )
    elif source.get("inferred_domain"):
        slots["domain"] = source["inferred_domain"]
    if combination.get("context_area"):
        required["area"] = {"slot": True}
    return {"sentences": source["sentences"], "slots": slots, "requires_context": required}


def cases(tests, intent, combination):
    lists = {
        "name": [{"text": e["name"], "context": {"domain": e["domain"]}} for e in tests.get("entities", [])],
        **{kind: [x["name"] for x in tests.get(f"{kind}s", [])] for kind in ("area", "floor")},
    }
    for group in tests["tests"]:
        expected = dict(group.get("slots", {}))
        if inferred := [d for domains in combination.get("inferred_domains", {}).values() for d in domains]:
            expected.setdefault("domain", inferred)
        if combination.get("context_area"):
            expected["area"] = "this room"
        values = {name: value if isinstance(value, list) else [value] for name, value in expected.items()}
        for text in group["sentences"]:
            yield {
                "text": text,
                "intent": intent,
                "values": values,
                "lists": lists,
                "context": {"area": "this room"},
            }


def flatten(root, language):
    common = load(root / "sentences" / language / "_common.yaml")
    grammar = {
        "language": language,
        "intents": {},
        "lists": {},
        "expansion_rules": {},
        "skip_words": common.get("skip_words", []),
    }
    for path in sorted((root / "rules" / language).glob("*.yaml")):
        grammar["expansion_rules"].update(load(path)["expansion_rules"])
    for path in [
        *sorted((root / "lists").glob("*.yaml")),
        *sorted((root / "lists" / language).glob("*.yaml")),
    ]:
        grammar["lists"].update(load(path)["lists"])
    tests = []
    for intent, schema in load(root / "intents.yaml").items():
        for name, combination in schema["slot_combinations"].items():
            if (path := root / "sentences" / language / intent / f"{name}.yaml").exists():
                sources = load(path)["data"]
                sources = [s for s in sources if not s.get("speech_to_phrase")] or sources
                grammar["intents"].setdefault(intent, {"data": []})["data"] += [
                    block(s, combination) for s in sources
                ]
            if (path := root / "tests" / language / intent / f"{name}.yaml").exists():
                tests += cases(load(path), intent, combination)
    return grammar, tests


def write(root, language, out):
    grammar, tests = flatten(root, language)
    out.mkdir(parents=True, exist_ok=True)
    # Going through JSON copies shared objects, which YAML would write as aliases.
    text = yaml.safe_dump(json.loads(json.dumps(grammar)), allow_unicode=True, sort_keys=False, width=200)
    (out / f"{language}.yaml").write_text(text, "utf-8")
    lines = (json.dumps(test, ensure_ascii=False) + "\n" for test in tests)
    (out / f"{language}.cases.jsonl").write_text("".join(lines), "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, metavar="REPOSITORY")
    parser.add_argument("language", metavar="LANGUAGE")
    parser.add_argument("out", type=Path, metavar="OUT_DIR")
    arguments = parser.parse_args()
    write(arguments.repository, arguments.language, arguments.out)


if __name__ == "__main__":
    main()
