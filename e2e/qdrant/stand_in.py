"""A stand-in for Qdrant, for tests only: qdrant-client's in-memory mode behind Qdrant's gRPC interface.

Usage: stand_in.py PORT. It has only the calls that Styx makes, searches exactly and keeps nothing.
"""

import pickle
import signal
import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any, cast

import grpc
import numpy as np
from numpy.typing import NDArray
from qdrant_client.conversions.conversion import GrpcToRest, RestToGrpc
from qdrant_client.grpc import collections_pb2 as collections
from qdrant_client.grpc import collections_service_pb2_grpc as collections_service
from qdrant_client.grpc import points_pb2 as points
from qdrant_client.grpc import points_service_pb2_grpc as points_service
from qdrant_client.grpc import qdrant_pb2 as qdrant
from qdrant_client.grpc import qdrant_pb2_grpc as qdrant_service
from qdrant_client.http import models
from qdrant_client.local.local_collection import LocalCollection
from qdrant_client.local.payload_filters import calculate_payload_mask, validate_filter
from qdrant_client.local.payload_value_extractor import value_by_key
from qdrant_client.local.qdrant_local import QdrantLocal
from qdrant_client.local.sparse import validate_sparse_vector

MESSAGE_LIMIT = 64 << 20
DONE = points.PointsOperationResponse(result=points.UpdateResult(operation_id=0, status=points.Completed))

local = QdrantLocal(":memory:")
lock = threading.Lock()


class IndexedCollection(LocalCollection):
    """Gives local mode's answers without its Python loop over every point, where a benchmark needs that."""

    def __init__(self, config: models.CreateCollection) -> None:
        super().__init__(config)
        self.rows_by_value = cache(self._rows_by_value)
        self.rows_by_index = cache(self._rows_by_index)
        self.stacked = cache(self._stacked)
        self.passing = lru_cache(maxsize=256)(self._passing)

    def upsert(self, *args: Any, **kwargs: Any) -> None:
        # No other call here changes a payload or a vector: a deletion only flags its row.
        for cached in (self.rows_by_value, self.rows_by_index, self.stacked, self.passing):
            cached.cache_clear()
        super().upsert(*args, **kwargs)

    def _rows_by_value(self, key: str) -> dict[str | int, list[int]]:
        rows = defaultdict(list)
        for row, payload in enumerate(self.payload):
            for value in value_by_key(payload, key) or []:
                if type(value) in (str, int):
                    rows[value].append(row)
        return rows

    def _rows_by_index(self, name: str) -> dict[int, dict[int, float]]:
        rows: dict[int, dict[int, float]] = defaultdict(dict)
        for row, vector in enumerate(self.sparse_vectors[name]):
            for index, weight in zip(vector.indices, vector.values, strict=True):
                rows[index][row] = weight
        return rows

    def _stacked(self, name: str) -> tuple[NDArray[Any], NDArray[Any]]:
        """All multivectors as one matrix, and where each starts in it."""
        matrices = self.multivectors[name]
        return np.concatenate(matrices), np.cumsum([0, *map(len, matrices[:-1])])

    def _passing(self, pickled_filter: bytes) -> NDArray[Any]:
        """The rows that pass a filter, which is pickled to make it hashable."""
        parsed = pickle.loads(pickled_filter)
        validate_filter(parsed)
        return calculate_payload_mask(self.payload, parsed, self.ids_inv, self.deleted_per_vector)

    def _payload_and_non_deleted_mask(
        self, payload_filter: models.Filter | None, vector_name: str | None = None
    ) -> NDArray[Any]:
        mask = super()._payload_and_non_deleted_mask(None, vector_name).astype(bool)
        if payload_filter is None:
            return mask
        must = payload_filter.must or []
        others = []
        for condition in must if isinstance(must, list) else [must]:
            match condition:
                case models.FieldCondition(match=models.MatchValue(value=value)) if type(value) is not bool:
                    found = np.zeros_like(mask)
                    found[self.rows_by_value(condition.key).get(value, [])] = True
                    mask &= found
                case _:
                    others.append(condition)
        mask &= self.passing(pickle.dumps(payload_filter.model_copy(update={"must": others})))
        return mask

    def scores(self, name: str, query: object) -> NDArray[Any] | None:
        """Each row's score, or None if the query is one for local mode to answer or refuse."""
        sparse = (self.config.sparse_vectors or {}).get(name)
        if isinstance(query, models.SparseVector) and sparse is not None and sparse.modifier is None:
            validate_sparse_vector(query)
            sums: dict[int, float] = defaultdict(float)
            for index, weight in sorted(zip(query.indices, query.values, strict=True)):
                for row, stored in self.rows_by_index(name).get(index, {}).items():
                    sums[row] += weight * stored
            scores = np.full(len(self.payload), -np.inf, dtype=np.float32)
            scores[list(sums)] = list(sums.values())
            return scores
        if isinstance(query, np.ndarray) and self.multivectors.get(name) and np.isfinite(query).all():
            params = self.get_vector_params(name)
            if params.distance == models.Distance.DOT and query.shape == (1, params.size):
                matrix, starts = self.stacked(name)
                return np.maximum.reduceat(np.einsum("ij,j", matrix, query[0].astype(np.float32)), starts)
        return None

    def search(self, query_vector: Any, *args: Any, **options: Any) -> list[models.ScoredPoint]:
        name, query = self._resolve_query_vector_name(query_vector)
        plain = not args and not options.get("offset") and options.get("score_threshold") is None
        if not plain or (scores := self.scores(name, query)) is None:
            return super().search(query_vector, *args, **options)
        mask = self._payload_and_non_deleted_mask(options["query_filter"], name) & (scores > -np.inf)
        order = np.argsort(scores)[::-1]
        return [
            models.ScoredPoint(
                id=self.ids_inv[row],
                version=0,
                score=float(scores[row]),
                payload=self._get_payload(row, options["with_payload"]),
                vector=cast(Any, self._get_vectors(row, options["with_vectors"])),
            )
            for row in order[mask[order]][: options["limit"]]
        ]


class Refusal(Exception):
    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def rpc(method: Callable[[Any, Any], object]) -> Callable[[Any, Any, grpc.ServicerContext], object]:
    """Runs one call at a time, and turns errors into Qdrant's statuses."""

    def handle(self: Any, request: Any, context: grpc.ServicerContext) -> object:
        try:
            with lock:
                return method(self, request)
        except Refusal as refusal:
            context.abort(refusal.code, str(refusal))
        except (ValueError, AssertionError) as error:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))

    return handle


def existing(name: str) -> str:
    if not local.collection_exists(name):
        raise Refusal(grpc.StatusCode.NOT_FOUND, f"Not found: Collection `{name}` doesn't exist!")
    return name


def search(name: str, request: points.QueryPoints) -> list[points.ScoredPoint]:
    query = GrpcToRest.convert_query_points(request)
    query.with_payload = query.with_payload or False
    query.with_vector = query.with_vector or False
    [response] = local.query_batch_points(name, [query])
    return [RestToGrpc.convert_scored_point(point) for point in response.points]


class Qdrant(qdrant_service.QdrantServicer):
    @rpc
    def HealthCheck(self, request: qdrant.HealthCheckRequest) -> qdrant.HealthCheckReply:
        return qdrant.HealthCheckReply(title="qdrant stand-in", version=version("qdrant-client"))


class Collections(collections_service.CollectionsServicer):
    @rpc
    def Create(self, request: collections.CreateCollection) -> collections.CollectionOperationResponse:
        name = request.collection_name
        if local.collection_exists(name):
            raise Refusal(grpc.StatusCode.ALREADY_EXISTS, f"Wrong input: Collection `{name}` already exists!")
        dense = request.vectors_config
        local.create_collection(
            name,
            GrpcToRest.convert_vectors_config(dense) if dense.WhichOneof("config") else {},
            GrpcToRest.convert_sparse_vector_config(request.sparse_vectors_config),
        )
        local.collections[name] = IndexedCollection(local.collections[name].config)
        return collections.CollectionOperationResponse(result=True)

    @rpc
    def CollectionExists(
        self, request: collections.CollectionExistsRequest
    ) -> collections.CollectionExistsResponse:
        exists = local.collection_exists(request.collection_name)
        return collections.CollectionExistsResponse(result=collections.CollectionExists(exists=exists))

    @rpc
    def List(self, request: collections.ListCollectionsRequest) -> collections.ListCollectionsResponse:
        found = [collections.CollectionDescription(name=name) for name in local.collections]
        return collections.ListCollectionsResponse(collections=found)

    @rpc
    def Delete(self, request: collections.DeleteCollection) -> collections.CollectionOperationResponse:
        existed = local.delete_collection(request.collection_name)
        return collections.CollectionOperationResponse(result=existed)


class Points(points_service.PointsServicer):
    @rpc
    def CreateFieldIndex(self, request: points.CreateFieldIndexCollection) -> points.PointsOperationResponse:
        existing(request.collection_name)
        return DONE

    @rpc
    def Upsert(self, request: points.UpsertPoints) -> points.PointsOperationResponse:
        name = existing(request.collection_name)
        if request.HasField("update_filter") or request.update_mode:
            raise Refusal(grpc.StatusCode.UNIMPLEMENTED, "The stand-in has no conditional upserts")
        local.upsert(name, [GrpcToRest.convert_point_struct(point) for point in request.points])
        return DONE

    @rpc
    def Delete(self, request: points.DeletePoints) -> points.PointsOperationResponse:
        local.delete(existing(request.collection_name), GrpcToRest.convert_points_selector(request.points))
        return DONE

    @rpc
    def Get(self, request: points.GetPoints) -> points.GetResponse:
        records = local.retrieve(
            existing(request.collection_name),
            [GrpcToRest.convert_point_id(point) for point in request.ids],
            with_payload=not request.HasField("with_payload")
            or GrpcToRest.convert_with_payload_interface(request.with_payload),
            with_vectors=request.HasField("with_vectors")
            and GrpcToRest.convert_with_vectors_selector(request.with_vectors),
        )
        return points.GetResponse(result=[RestToGrpc.convert_record(record) for record in records])

    @rpc
    def Count(self, request: points.CountPoints) -> points.CountResponse:
        counted = local.count(existing(request.collection_name), GrpcToRest.convert_filter(request.filter))
        return points.CountResponse(result=points.CountResult(count=counted.count))

    @rpc
    def Query(self, request: points.QueryPoints) -> points.QueryResponse:
        return points.QueryResponse(result=search(existing(request.collection_name), request))

    @rpc
    def QueryBatch(self, request: points.QueryBatchPoints) -> points.QueryBatchResponse:
        name = existing(request.collection_name)
        results = [points.BatchResult(result=search(name, query)) for query in request.query_points]
        return points.QueryBatchResponse(result=results)


def main() -> None:
    options = [
        ("grpc.max_receive_message_length", MESSAGE_LIMIT),
        ("grpc.max_send_message_length", MESSAGE_LIMIT),
        ("grpc.so_reuseport", 0),
    ]
    server = grpc.server(ThreadPoolExecutor(max_workers=4), options=options)
    qdrant_service.add_QdrantServicer_to_server(Qdrant(), server)
    collections_service.add_CollectionsServicer_to_server(Collections(), server)
    points_service.add_PointsServicer_to_server(Points(), server)
    port = server.add_insecure_port(f"127.0.0.1:{int(sys.argv[1])}")
    # A script's background job inherits an ignored SIGINT, which is the signal that the scripts end it with.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    server.start()
    print(f"The Qdrant stand-in is listening on http://127.0.0.1:{port}", flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    main()
