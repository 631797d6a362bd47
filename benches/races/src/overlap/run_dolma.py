"""Runs dolma's native de-duplicator on the shards in `documents`, without its Python layer."""

import importlib.util
import json
import sys
import sysconfig
from pathlib import Path


def main(run_count: int, rate: float) -> None:
    """Marks each document of which more than 80% of the runs of 13 words were seen."""
    library = next(Path(sysconfig.get_path("platlib"), "dolma").glob("dolma.*.so"))
    spec = importlib.util.spec_from_file_location("dolma", library)
    assert spec is not None
    here = Path.cwd()
    config = {
        "documents": [f"{here}/documents/*.gz"],
        "work_dir": {"input": f"{here}/dolma/in", "output": f"{here}/dolma/out"},
        "dedupe": {
            "name": "marks",
            "skip_empty": True,
            "paragraphs": {
                "attribute_name": "repeat",
                "by_ngram": {"ngram_length": 13, "stride": 0, "overlap_threshold": 0.8},
                # No text has this character, so each is judged as a whole.
                "paragraph_separator": "\0",
            },
        },
        "bloom_filter": {
            "file": f"{here}/dolma/filter",
            "read_only": False,
            "size_in_bytes": 0,
            "estimated_doc_count": run_count,
            "desired_false_positive_rate": rate,
        },
        "processes": 1,
        "compression": {"input": "gz", "output": "none"},
    }
    importlib.util.module_from_spec(spec).deduper_entrypoint(json.dumps(config))


main(int(sys.argv[1]), float(sys.argv[2]))
