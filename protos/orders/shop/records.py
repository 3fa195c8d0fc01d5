"""What the shop keeps."""

from dataclasses import dataclass
from enum import Enum


class Shipping(Enum):
    STANDARD = 1
    EXPRESS = 2


@dataclass
class Item:
    sku: str
    quantity: int


@dataclass
class Order:
    id: str
    items: list[Item]
    shipping: Shipping
    coupon: str = ""
    gift_note: str = ""
