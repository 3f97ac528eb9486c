"""Reading a page as a browser would, to check that posts in it stay text."""

from html.parser import HTMLParser

MARKUP = '<script>alert(1)</script><img src="a.png" onerror="x">"></style>{{ 7 * 7 }} &amp;'


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def check_inert(self):
        active = {"script", "img", "link", "iframe", "object", "embed", "form", "base"}
        assert not active & {tag for tag, _ in self.tags}
        for _, attributes in self.tags:
            assert not [name for name in attributes if name.startswith("on") or name == "src"]
            assert attributes.get("href", "#").startswith("#")
        assert "url(" not in self.text
        assert "@import" not in self.text

    @property
    def policy(self):
        return next(found["content"] for _, found in self.tags if "http-equiv" in found)
