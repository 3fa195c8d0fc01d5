"""The gRPC service."""

import grpc

from shop import orders_pb2_grpc
from shop.convert import from_proto, to_proto

COUPONS = {"WELCOME"}


class Orders(orders_pb2_grpc.OrdersServicer):
    def __init__(self):
        self._orders = {}

    def PlaceOrder(self, request, context):
        order = from_proto(request)
        if order.coupon and order.coupon not in COUPONS:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, f"No such coupon: {order.coupon}")
        self._orders[order.id] = order
        return to_proto(order)

    def GetOrder(self, request, context):
        return to_proto(self._find(request, context))

    def CancelOrder(self, request, context):
        return to_proto(self._orders.pop(self._find(request, context).id))

    def _find(self, request, context):
        order_id = request.id
        if order_id not in self._orders:
            context.abort(grpc.StatusCode.NOT_FOUND, f"No such order: {order_id}")
        return self._orders[order_id]
