"""Between records and messages."""

from shop import orders_pb2
from shop.records import Item, Order, Shipping


def to_proto(order: Order) -> orders_pb2.Order:
    return orders_pb2.Order(
        id=order.id,
        items=[orders_pb2.Item(sku=item.sku, quantity=item.quantity) for item in order.items],
        shipping=order.shipping.value,
        coupon=order.coupon,
    )


def from_proto(message: orders_pb2.Order) -> Order:
    return Order(
        id=message.id,
        items=[Item(item.sku, item.quantity) for item in message.items],
        shipping=Shipping(message.shipping or orders_pb2.STANDARD),
        coupon=message.coupon,
    )
