"""How often a table's encoding is found, where it is nearly all digits and has a few short words."""

import random
from collections import Counter

from calfold.read.formats.encoding import find_encoding

TABLES = 40  # for each encoding and place
ROWS = 40
RUSSIAN = "Проба Образец Пшеница Молоко Жир Белок Влага Ячмень Почва мясо зерно Партия"
WESTERN = (
    "Müller Blé Échantillon Größe año Prøve Maïs Café Açúcar Öl Mjölk máx Protéine °C µg/g süß nº Pâte Æble "
    "cm² Perú Città Proteína Stärke Å ±0.1 a–b ‰"
)
WORDS = {
    "utf-8": f"{WESTERN} {RUSSIAN} 样品",
    "utf-16": f"{WESTERN} {RUSSIAN} 样品",
    "cp1252": WESTERN,
    "cp1251": RUSSIAN,
    "koi8-r": RUSSIAN,
    "cp1253": "Δείγμα Λάδι Υγρασία Λίπος Σιτάρι",
    "gbk": "样品 小麦 玉米 大豆 水分 蛋白质 脂肪 土壤 茶叶 编号 苹果 烟草",
    "big5": "樣品 小麥 玉米 大豆 水分 蛋白質 脂肪 土壤 茶葉 編號 蘋果",
    "shift_jis": "試料 サンプル 小麦 水分 りんご 脂質 土壌 玄米 タンパク質 番号",
    "cp949": "시료 샘플 수분 단백질 지방 토양 사과 번호",
    "cp1250": "Próbka Tłuszcz Białko Wilgotność Pšenice Mléko Ječmen Mąka Fehérje Szőlő Půda",
    "cp1254": "Örnek Buğday Yağ Mısır Şeker Fındık",
}
PLACES = ("one word in every ID", "three words among the IDs", "two in the header", "one in the last ID")


def _table(words: list[str], place: str, rng: random.Random) -> str:
    """Write a table of spectra with some of the words in this place."""
    chosen = rng.sample(words, 3)
    header = chosen[:2] if place == "two in the header" else ["sample", "fat"]
    ids = [f"S{row}" for row in range(ROWS)]
    if place == "one word in every ID":
        ids = [f"{chosen[0]}{row}" for row in range(ROWS)]
    elif place == "three words among the IDs":
        ids = [f"{rng.choice(chosen)} {row}" for row in range(ROWS)]
    elif place == "one in the last ID":
        ids[-1] = chosen[0]
    axis = range(850, 850 + rng.choice([4, 20, 100]))
    rows = [[*header, *map(str, axis)]]
    for sample in ids:
        rows.append([sample, *(f"{rng.random():.5f}" for _ in range(len(axis) + 1))])
    return "\r\n".join(map(rng.choice(",;\t").join, rows))


def main() -> None:
    """Print the table of encodings in docs/formats.md."""
    rng = random.Random(0)
    print(f"| encoding | {' | '.join(PLACES)} |")
    print("|---" * (len(PLACES) + 1) + "|")
    for encoding, words in WORDS.items():
        right: Counter[str] = Counter()
        for place in PLACES * TABLES:
            text = _table(words.split(), place, rng)
            content = text.encode(encoding)
            if content.decode(find_encoding(content) or "ascii", "replace") == text:
                right[place] += 1
        print(f"| `{encoding}` | {' | '.join(str(right[place]) for place in PLACES)} |")
