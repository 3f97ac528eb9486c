"""Where each set is published, by whom, and the checksums of its files."""

from typing import NamedTuple

from ._download import PublishedFile


class Publication(NamedTuple):
    """One commit of a repository, with the path and checksum of each part of the set."""

    repository: str
    commit: str
    credit: str
    parts: dict[str, tuple[str, str]]

    def file(self, part: str) -> PublishedFile:
        return PublishedFile(self.repository, self.commit, *self.parts[part])


EXCHANGE = Publication(
    "PEASEC/msexchange-server-cti-dataset",
    "bbc5a3ef31833713408dae7f3a60d7347253163a",
    "Bayer, Frey and Reuter (2022): tweets on the Microsoft Exchange incident of 2021.",
    {
        "train": (
            "external/SpecializedCySec/df_train_full.csv",
            "sha256:5155d75d13bf0df5cef8ec98d840cce5adf94450bb920af8812c475d7c4e3bf9",
        ),
        "dev": (
            "external/SpecializedCySec/df_dev_full.csv",
            "sha256:6276b9b4655ee938d57625715a865ed2a540c22be34d210d02e6b977e3c059d1",
        ),
        "test": (
            "external/SpecializedCySec/df_test.csv",
            "sha256:b9a8c35b38d05cba6cd4015fe92c61e26b64fe2a0d9fa5377de72e879feab231",
        ),
    },
)

HACKER = Publication(
    "andlq/dataset_hacker_online_communication",
    "85f3686408e18a193ca609b10dcfe639872d3058",
    "Queiroz, Mckeever and Keegan (2019): talk of vulnerabilities in forums and elsewhere.",
    {
        "crackingarena": (
            "D1CrackingArena.csv",
            "sha256:d710ba74b1c016e09ce7c55ddc3f72609da654535fa14077c196346743971be8",
        ),
        "twitter": (
            "D2Twitter.csv",
            "sha256:f8c3bf097127ff42aa306bfdbd52b1c5b7ffb3e120265e293c8d0ffae1187935",
        ),
        "dreammarket": (
            "D3DreamMarket.csv",
            "sha256:e5c29880e19cf21ae3c0829f3032602948385e37995876d2e1b049e31980ebec",
        ),
        "garage4hackers": (
            "D4Garage4hackers.csv",
            "sha256:c05de0d57da5b428c78e29a734bc5fabfadfb0fd3a59b5ee049623405696d3da",
        ),
        "crackingfire": (
            "D5CrackingFire.csv",
            "sha256:6b0b85d6b09d2ee4e981f5216d8f8e1db8a52d1672cb8d5ed30fa99a0681ae88",
        ),
    },
)

CYBERBULLYING = Publication(
    "tarekhemdan/Cyberbullying",
    "6887f710b298fc34b0da345c96b9bed1dc0b3d9d",
    "Elsafoury (2020), from Impermium on Kaggle and Waseem and Hovy (2016); a copy.",
    {
        "insults": (
            "kaggle_parsed_dataset.csv",
            "sha256:273007a90180350380ca6b3364ba863e68ac36d15475bc98d81e982e366c7d11",
        ),
        "sexism": (
            "twitter_sexism_parsed_dataset.csv",
            "sha256:207240434aaf353d44ed52eada554cd0f847ca37718aadccb380809362f3adfb",
        ),
        "racism": (
            "twitter_racism_parsed_dataset.csv",
            "sha256:882c4ef483e8204648f21e4dd3b771f7d2a0771a8802f6ee6399af2540967e25",
        ),
    },
)

DAVIDSON = Publication(
    "t-davidson/hate-speech-and-offensive-language",
    "cb50f7e9eb855a99abc51423bf40df0e26d6fe30",
    "Davidson et al. (2017): hate speech and offensive language. MIT licence.",
    {
        "tweets": (
            "data/labeled_data.csv",
            "sha256:fcb8bc7c68120ae4af04a5b9acd58585513ede11e1548ebf36a5c2040b6f6281",
        ),
    },
)

GERMEVAL = Publication(
    "uds-lsv/GermEval-2018-Data",
    "9877472d39523effd54cd079b4c61157ed141508",
    "Wiegand, Siegel and Ruppenhofer (2018): GermEval 2018. CC BY 4.0.",
    {
        "train": (
            "germeval2018.training.txt",
            "sha256:0f88c63a344e1ab69c5407aa539d1612cd82a96b51ebd6bd613dc70ff9fef03e",
        ),
        "test": (
            "germeval2018.test.txt",
            "sha256:45f31510b305d080a933d4087b8d34f7a5e4087141718955b90357ca730074f2",
        ),
    },
)

DIONISIO = Publication(
    "ndionysus/multitask-cyberthreat-detection",
    "c11ade47aabae459338989c08ff0ab4153e51f98",
    "Dionísio et al. (2020): cyberthreat detection from Twitter. MIT licence.",
    {
        "tweets": ("datasets/all_data.csv", "git:d55bce87b4ff88908c49088273def71a06859b56"),
    },
)
