"""SetFit on MiniLM: 150 steps of contrastive training, then its regression on every post."""

from tempfile import TemporaryDirectory

from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

from benchmarks.common import MINILM


class SetFit:
    def fit(self, texts, labels):
        self.model = SetFitModel.from_pretrained(MINILM)
        posts = Dataset.from_dict({"text": list(texts), "label": list(labels)})
        with TemporaryDirectory() as folder:
            settings = TrainingArguments(
                output_dir=folder,
                num_iterations=1,
                max_steps=150,
                max_length=128,
                body_learning_rate=1e-4,
                save_strategy="no",
                report_to="none",
            )
            Trainer(self.model, settings, posts).train()
        return self

    def predict_proba(self, texts):
        return self.model.predict_proba(list(texts), as_numpy=True)
