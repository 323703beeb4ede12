"""Captions and pictures through pretrained encoders: python examples/text_and_images.py FILE.csv

The table has the columns `image`, a path from the table's folder, and `caption`, which may be
empty. It needs `pip install transformers pillow`, and downloads two small models on first use.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image, ImageOps
from transformers import AutoModel, AutoTokenizer

from dccmvc import DCCMVC

TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
IMAGE_MODEL = "facebook/dinov2-small"
MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]  # of ImageNet's colours


@torch.inference_mode()
def embed_texts(texts: list[str]) -> np.ndarray:
    tokenize, encoder = (kind.from_pretrained(TEXT_MODEL) for kind in (AutoTokenizer, AutoModel))
    rows = [encoder(**tokenize(text, truncation=True, return_tensors="pt")) for text in texts]
    return np.array([row.last_hidden_state[0].mean(0).numpy() for row in rows])


@torch.inference_mode()
def embed_images(paths: list[Path]) -> np.ndarray:
    encoder, rows = AutoModel.from_pretrained(IMAGE_MODEL), []
    for path in paths:
        with Image.open(path) as picture:
            square = np.asarray(ImageOps.fit(picture.convert("RGB"), (224, 224))) / 255
        pixels = torch.tensor((square - MEAN) / DEVIATION).float().permute(2, 0, 1)
        rows.append(encoder(pixels[None]).pooler_output[0].numpy())
    return np.array(rows)


table = Path(sys.argv[1])
items = pd.read_csv(table, index_col="image", dtype=str)
captions = items["caption"].dropna()
views = {
    "image": pd.DataFrame(embed_images([table.parent / name for name in items.index]), items.index),
    "text": pd.DataFrame(embed_texts(captions.tolist()), captions.index),
}

model = DCCMVC(kinds=dict.fromkeys(views, "embedding"), random_state=0).fit(views)
print(items.assign(cluster=model.labels_).groupby("cluster").head(3).sort_values("cluster"))

# The two encoders share no space. The fitted model links them.
positions, _ = model.retrieve({"text": views["text"].iloc[:1]}, {"image": views["image"]}, k=3)
print(f"\nPictures for {captions.iloc[0]!r}:", *items.index[positions[0]])
