"""Building a checkpoint from the `training` section of its config."""

import hashlib
import json
import logging
import unicodedata
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from stsnn.builders import corpus
from stsnn.builders.distil import Distillation, candidate_words, distil
from stsnn.builders.teacher import Teacher
from stsnn.io.atomic import replacing
from stsnn.io.checkpoint import Checkpoint
from stsnn.io.pairs import as_pairs
from stsnn.model.config import Config
from stsnn.model.similarity import SimilarityModel
from stsnn.tasks.predict import predict_features
from stsnn.text.folding import Folding
from stsnn.text.unicode import build_fold_table
from stsnn.training.ridge import fit_ridge

log = logging.getLogger(__name__)


def build_checkpoint(config: Config, data: Path, cache: Path, device: torch.device) -> Checkpoint:
    """Distil each table, then fit the head. Teachers run on `device`, and their work is cached."""
    recipe, seed = config.training, config.training["seed"]
    cache.mkdir(parents=True, exist_ok=True)
    folding = Folding(**build_fold_table())
    pairs, labels = corpus.stsb_train(data)
    labelled = _credit("stsb_train", pairs=len(pairs))
    sources: dict[str, list[dict[str, Any]]] = {
        "folding": [{"name": f"Unicode {unicodedata.unidata_version}", "terms": "Unicode licence"}],
        "head": [labelled],
    }

    tables = {}
    for name in config.tables:
        settings = recipe["tables"][name]
        sentences, credits = _gather(settings["corpus"], data, folding, seed)
        folder = _fine_tuned(settings["teacher"], pairs, labels, seed, cache, device)
        teacher = Teacher(folder, device)
        words = candidate_words(teacher.vocabulary(), sentences, folding)
        tables[name] = distil(
            sentences,
            _encoded(teacher, sentences, folder),
            words,
            _encoded(teacher, words, folder),
            folding,
            Distillation(**settings["distillation"]),
            seed,
        )
        teacher_credit = {key: settings["teacher"][key] for key in ("name", "terms")}
        sources[f"table.{name}"] = [{**teacher_credit, "fine_tuned_on": labelled}, *credits]

    log.info("fitting the head on %d pairs", len(pairs))
    model = SimilarityModel(config, folding, tables).eval()
    features = torch.from_numpy(predict_features(model, as_pairs(pairs)))
    fit_ridge(model.head, features, torch.tensor(labels), recipe["ridge_alpha"])
    return Checkpoint(model, sources)


def _gather(
    settings: dict[str, Any], data: Path, folding: Folding, seed: int
) -> tuple[list[str], list[dict[str, Any]]]:
    """The corpus, and a credit for each of its sources."""
    held_out = corpus.held_out_texts(data)
    sentences, credits = [], []
    for source, limit in settings["sentences"].items():
        texts = corpus.SOURCES[source].read(data)
        chosen = corpus.select_sentences(
            texts, held_out, folding, limit=limit, max_words=settings["max_words"], seed=seed
        )
        log.info("%s: %d sentences", source, len(chosen))
        sentences += chosen
        credits.append(_credit(source, sentences=len(chosen)))
    return sentences, credits


def _fine_tuned(
    settings: dict[str, Any],
    pairs: list[tuple[str, str]],
    labels: list[float],
    seed: int,
    cache: Path,
    device: torch.device,
) -> Path:
    """The folder of the teacher after fine-tuning."""
    folder = cache / f"teacher-{_key([settings, pairs, labels, seed])}"
    if not folder.exists():
        log.info("fine-tuning %s", settings["name"])
        teacher = Teacher(settings["name"], device)
        teacher.fine_tune(pairs, torch.tensor(labels) / 5, seed=seed, **settings["fine_tuning"])
        partial = folder.with_suffix(".partial")
        teacher.save(partial)
        partial.rename(folder)
    return folder


def _encoded(teacher: Teacher, texts: list[str], folder: Path) -> Tensor:
    path = folder / f"encoded-{_key(texts)}.safetensors"
    if not path.exists():
        log.info("encoding %d texts", len(texts))
        with replacing(path) as file:
            file.write(safetensors.torch.save({"vectors": teacher.encode(texts)}))
    return safetensors.torch.load_file(path)["vectors"]


def _credit(source: str, **counts: int) -> dict[str, Any]:
    return {"name": corpus.SOURCES[source].name, "terms": corpus.SOURCES[source].terms, **counts}


def _key(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]
