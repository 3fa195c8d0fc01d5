from concurrent import futures

import grpc
import pytest

from shop import orders_pb2_grpc
from shop.orders_pb2 import EXPRESS, STANDARD, Item, Order, OrderId
from shop.service import Orders


@pytest.fixture
def shop():
    server = grpc.server(futures.ThreadPoolExecutor(1))
    orders_pb2_grpc.add_OrdersServicer_to_server(Orders(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
        yield orders_pb2_grpc.OrdersStub(channel)
    server.stop(grace=1).wait()


def test_a_placed_order_can_be_fetched(shop):
    tea = Item(sku="tea", quantity=2)
    shop.PlaceOrder(Order(id="A1", items=[tea], shipping=EXPRESS, coupon="WELCOME"))
    order = shop.GetOrder(OrderId(id="A1"))
    assert (order.id, list(order.items), order.shipping) == ("A1", [tea], EXPRESS)


def test_shipping_is_standard_unless_chosen(shop):
    assert shop.PlaceOrder(Order(id="A2")).shipping == STANDARD


def test_an_unknown_coupon_is_refused(shop):
    with pytest.raises(grpc.RpcError) as refusal:
        shop.PlaceOrder(Order(id="A3", coupon="FREE"))
    assert refusal.value.code() is grpc.StatusCode.INVALID_ARGUMENT


def test_an_unknown_order_is_not_found(shop):
    with pytest.raises(grpc.RpcError) as refusal:
        shop.GetOrder(OrderId(id="A4"))
    assert refusal.value.code() is grpc.StatusCode.NOT_FOUND
