"""Vector, prefetch and atomic instructions that Numba does not expose, as portable LLVM intrinsics."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

BLOCK_SIZE = 64
"""Neurons that wake, sleep and are integrated together: one for each bit of a mask."""

GROUP_SIZE = 8
"""Edges that are delivered together."""

_VECTOR_TYPE = ir.VectorType(ir.FloatType(), BLOCK_SIZE)
_MASK_TYPE = ir.IntType(BLOCK_SIZE)


def _get_element_pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def _get_block_pointers(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Return, for each array argument, a pointer to the block that starts at the index in the last argument."""
    return [
        builder.bitcast(
            _get_element_pointer(context, builder, array_type, array, arguments[-1]), _VECTOR_TYPE.as_pointer()
        )
        for array_type, array in zip(signature.args, arguments, strict=True)
        if isinstance(array_type, types.Array)
    ]


def _get_group_pointers(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """For the arguments (current, targets, weights, edge), point to current[0], targets[edge] and weights[edge]."""
    indices = cgutils.intp_t(0), arguments[3], arguments[3]
    return [_get_element_pointer(context, builder, signature.args[i], arguments[i], indices[i]) for i in range(3)]


def _create_constant(value: float) -> Any:
    return ir.Constant(_VECTOR_TYPE, [value] * BLOCK_SIZE)


def _broadcast_scalar(builder: Any, scalar: Any) -> Any:
    vector = builder.insert_element(_create_constant(0.0), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(cgutils.int32_t, BLOCK_SIZE), None))


def _integrate_block(
    _: Any, voltage_offset: Any, current: Any, threshold_lower_bound: Any, coefficients: Any, start: Any
) -> Any:
    """Advance the block at `start` by one tick. Return the mask of voltage_offset >= threshold_lower_bound.

    `coefficients` is three float32: the membrane decay, the current coupling and the current decay.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        voltage_pointer, current_pointer, bound_pointer = _get_block_pointers(context, builder, signature, arguments)
        membrane_decay, coupling, current_decay = (
            _broadcast_scalar(builder, scalar) for scalar in cgutils.unpack_tuple(builder, arguments[3])
        )
        currents = builder.load(current_pointer, align=4)
        voltages = builder.fadd(
            builder.fmul(builder.load(voltage_pointer, align=4), membrane_decay), builder.fmul(currents, coupling)
        )
        builder.store(voltages, voltage_pointer, align=4)
        builder.store(builder.fmul(currents, current_decay), current_pointer, align=4)
        return builder.bitcast(builder.fcmp_ordered(">=", voltages, builder.load(bound_pointer, align=4)), _MASK_TYPE)

    return types.uint64(voltage_offset, current, threshold_lower_bound, coefficients, types.uint64), generate_code


def _advance_phase_block(_: Any, phases: Any, rates: Any, start: Any) -> Any:
    """Add `rates` to the block of `phases` at `start`, modulo 1. Return the mask of those that wrapped."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        phase_pointer, rate_pointer = _get_block_pointers(context, builder, signature, arguments)
        advanced = builder.fadd(builder.load(phase_pointer, align=4), builder.load(rate_pointer, align=4))
        wrapped = builder.fcmp_ordered(">=", advanced, _create_constant(1.0))
        periods = builder.select(wrapped, _create_constant(1.0), _create_constant(0.0))
        builder.store(builder.fsub(advanced, periods), phase_pointer, align=4)
        return builder.bitcast(wrapped, _MASK_TYPE)

    return types.uint64(phases, rates, types.uint64), generate_code


def _add_dense_group(_: Any, current: Any, targets: Any, weights: Any, edge: Any) -> Any:
    """Add the GROUP_SIZE weights at `edge` to the consecutive elements of `current` at `targets[edge]`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        current_base, target_pointer, weight_pointer = _get_group_pointers(context, builder, signature, arguments)
        pointer_type = ir.VectorType(ir.FloatType(), GROUP_SIZE).as_pointer()
        first_target = builder.zext(builder.load(target_pointer), cgutils.intp_t)
        current_pointer = builder.bitcast(builder.gep(current_base, [first_target]), pointer_type)
        group_weights = builder.load(builder.bitcast(weight_pointer, pointer_type), align=4)
        builder.store(builder.fadd(builder.load(current_pointer, align=4), group_weights), current_pointer, align=4)
        return context.get_dummy_value()

    return types.void(current, targets, weights, types.uint64), generate_code


def _add_sparse_group(_: Any, current: Any, targets: Any, weights: Any, edge: Any) -> Any:
    """Add the GROUP_SIZE weights at `edge` to their targets' elements of `current`, in order."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        current_base, target_pointer, weight_pointer = _get_group_pointers(context, builder, signature, arguments)
        lanes = [cgutils.intp_t(lane) for lane in range(GROUP_SIZE)]
        # Loading every target before the first store lets the currents be fetched together.
        indices = [builder.zext(builder.load(builder.gep(target_pointer, [lane])), cgutils.intp_t) for lane in lanes]
        for lane, index in zip(lanes, indices, strict=True):
            pointer = builder.gep(current_base, [index])
            builder.store(
                builder.fadd(builder.load(pointer), builder.load(builder.gep(weight_pointer, [lane]))), pointer
            )
        return context.get_dummy_value()

    return types.void(current, targets, weights, types.uint64), generate_code


def _count_trailing_zeros(_: Any, mask: Any) -> Any:
    """Return the index of the lowest set bit of a nonzero `mask`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 1))

    return types.uint64(types.uint64), generate_code


def _prefetch_element(_: Any, array: Any, index: Any) -> Any:
    """Prefetch `array[index]` into the cache. An index past the end is harmless."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _get_element_pointer(context, builder, signature.args[0], *arguments)
        int32 = cgutils.int32_t
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
        read_access, max_locality, data_cache = int32(0), int32(3), int32(1)
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t), read_access, max_locality, data_cache])
        return context.get_dummy_value()

    return types.void(array, types.uint64), generate_code


def _load_acquire(_: Any, array: Any, index: Any) -> Any:
    """Return `array[index]`, an int64, and with it every write that preceded its `store_release`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_get_element_pointer(context, builder, signature.args[0], *arguments), "acquire", 8)

    return types.int64(array, types.int64), generate_code


def _store_release(_: Any, array: Any, index: Any, value: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _get_element_pointer(context, builder, signature.args[0], *arguments[:2])
        builder.store_atomic(arguments[2], pointer, "release", 8)
        return context.get_dummy_value()

    return types.void(array, types.int64, types.int64), generate_code


def _compare_and_swap(_: Any, array: Any, index: Any, expected: Any, value: Any) -> Any:
    """Atomically store `value` in `array[index]` if that equals `expected`, and return whether it did."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _get_element_pointer(context, builder, signature.args[0], *arguments[:2])
        return builder.extract_value(builder.cmpxchg(pointer, *arguments[2:], "acq_rel", "acquire"), 1)

    return types.boolean(array, types.int64, types.int64, types.int64), generate_code


integrate_block = intrinsic(_integrate_block)
advance_phase_block = intrinsic(_advance_phase_block)
add_dense_group = intrinsic(_add_dense_group)
add_sparse_group = intrinsic(_add_sparse_group)
count_trailing_zeros = intrinsic(_count_trailing_zeros)
prefetch_element = intrinsic(_prefetch_element)
load_acquire = intrinsic(_load_acquire)
store_release = intrinsic(_store_release)
compare_and_swap = intrinsic(_compare_and_swap)
