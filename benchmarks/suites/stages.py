"""Each stage of the three systems, on 2,000 training and 1,000 test tweets."""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import skthreat
from benchmarks.suites._stage import _Stage


class _OnVectors(_Stage):
    def prepare(self, texts, new_texts):
        embed = make_pipeline(skthreat.BertEmbedder(), StandardScaler()).fit(texts).transform
        return embed(texts), embed(new_texts)


class BertEmbedder(_Stage):
    def make(self):
        return skthreat.BertEmbedder(cache=False)


class IDCNNEncoder(_Stage):
    def make(self):
        return skthreat.IDCNNEncoder(epochs=3, random_state=0)


class BTGSelector(_OnVectors):
    def make(self):
        return skthreat.BTGSelector(random_state=0)


class SafeSMOTEENN(_OnVectors):
    def make(self):
        steps = [("resample", skthreat.SafeSMOTEENN(random_state=0)), ("classify", self.reader())]
        return skthreat.DetectorPipeline(steps, random_state=0)


class BiTCNClassifier(_OnVectors):
    def make(self):
        return skthreat.BiTCNClassifier(filters=8, epochs=5, class_weight="sqrt", random_state=0)


class JaccardNeighbourAugmenter(_Stage):
    def make(self):
        return skthreat.JaccardNeighbourAugmenter()

    def reader(self):
        """Classify a post by its three nearest neighbours' words alone."""
        nearest = FunctionTransformer(lambda table: table.iloc[:, 1:4].agg(" ".join, axis=1))
        return make_pipeline(
            nearest, TfidfVectorizer(), LogisticRegression(class_weight="balanced")
        )


class HybridRNNClassifier(_Stage):
    def prepare(self, texts, new_texts):
        augment = skthreat.JaccardNeighbourAugmenter().fit(texts).transform
        return augment(texts), augment(new_texts)

    def make(self):
        return skthreat.HybridRNNClassifier(epochs=3, random_state=0)


class BertClassifier(_Stage):
    def make(self):
        return skthreat.BertClassifier(epochs=1, random_state=0)


class FastDetector(_Stage):
    def make(self):
        return skthreat.make_detector("fast", random_state=0)


class BalancedDetector(_Stage):
    def make(self):
        return skthreat.make_detector(random_state=0).set_params(classify__accurate__epochs=1)
