"""The peers to beat on quality: MiniLM and roberta-base, fine-tuned in torch with bf16."""

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from benchmarks.common import MINILM, ROBERTA

BATCH_SIZE = 32


class FineTuned:
    model, learning_rate = MINILM, 1e-4

    def epochs(self, n_posts):
        return 4 if n_posts < 3000 else 2

    def fit(self, texts, labels):
        torch.manual_seed(0)
        self.tokenizer = AutoTokenizer.from_pretrained(self.model)
        self.encoder = AutoModel.from_pretrained(self.model).train()
        _, labels, counts = np.unique(labels, return_inverse=True, return_counts=True)
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, len(counts))
        weights = torch.tensor(np.sqrt(counts.mean() / counts), dtype=torch.float32)
        optimizer = torch.optim.AdamW(
            [
                {"params": self.encoder.parameters(), "lr": self.learning_rate},
                {"params": self.head.parameters(), "lr": 1e-3},
            ],
            fused=True,
        )
        tokens = self._tokenize(texts)
        rng = np.random.default_rng(0)
        epochs = self.epochs(len(texts))
        batches = [rows for _ in range(epochs) for rows in _batches_by_length(tokens, rng)]
        schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 10, len(batches))
        for rows in batches:
            logits = self._logits([tokens[row] for row in rows])
            torch.nn.functional.cross_entropy(
                logits, torch.tensor(labels[rows]), weights
            ).backward()
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        self.encoder.eval()
        return self

    @torch.inference_mode()
    def predict_proba(self, texts):
        tokens = self._tokenize(texts)
        order = np.argsort([len(ids) for ids in tokens])
        logits = [
            self._logits([tokens[row] for row in order[start : start + BATCH_SIZE]])
            for start in range(0, len(order), BATCH_SIZE)
        ]
        return torch.cat(logits).softmax(1).numpy()[np.argsort(order)]

    def _tokenize(self, texts):
        return self.tokenizer(list(texts), truncation=True, max_length=128)["input_ids"]

    def _logits(self, tokens):
        batch = self.tokenizer.pad({"input_ids": tokens}, return_tensors="pt")
        with torch.autocast("cpu", dtype=torch.bfloat16):
            states = self.encoder(**batch).last_hidden_state
        mask = batch["attention_mask"].unsqueeze(-1)
        return self.head((states.float() * mask).sum(1) / mask.sum(1))


class FineTunedRoberta(FineTuned):
    model, learning_rate = ROBERTA, 3e-5

    def epochs(self, n_posts):
        return super().epochs(n_posts) if n_posts < 10_000 else 1


def _batches_by_length(tokens, rng):
    """Batches of like length, so that the peer wastes little on padding."""
    noisy_lengths = np.array([len(ids) for ids in tokens]) * rng.uniform(0.9, 1.1, len(tokens))
    order = np.argsort(noisy_lengths)
    starts = rng.permutation(np.arange(0, len(order), BATCH_SIZE))
    return [order[start : start + BATCH_SIZE] for start in starts]
