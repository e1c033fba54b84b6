"""Reads a picture report without a browser."""

import base64
import io
import json
import zlib

import lxml.html
from PIL import Image


class Page:
    def __init__(self, data):
        self.data, self.root = data, lxml.html.fromstring(data)
        blocks = {script.get("id"): script.text for script in self.root.iter("script")}
        self.tables = json.loads(zlib.decompress(base64.b64decode(blocks["tables-data"])))
        self.findings, self.records = self._rows("findings"), self._rows("records")
        self.pictures = json.loads(blocks["pictures-data"])

    def _rows(self, name):
        fields, *rows = self.tables[name]
        return [dict(zip(fields, row, strict=True)) for row in rows]

    def text(self, path):
        return [" ".join(node.text_content().split()) for node in self.root.xpath(path)]

    def finding(self, rule):
        return next(row for row in self.findings if row["rule"] == rule)

    def panels(self, rule):
        return self.pictures["panels"][str(self.finding(rule)["number"])]

    def name(self, record):
        return self.records[record]["id"] or self.records[record]["file"]

    def commands(self, state="undecided"):
        return self.text(f"//*[@class='if-{state}']//*[@class='command']/code")

    def image(self, panel):
        return self.picture(panel["image"])

    def picture(self, number):
        return Image.open(io.BytesIO(base64.b64decode(self.pictures["images"][number])))

    def chart(self, title):
        rows = self.root.xpath(f"//section[h3='{title}']//tbody/tr")
        return [[text for cell in row if (text := cell.text_content())] for row in rows]
