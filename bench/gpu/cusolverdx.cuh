// The kernel around one of cuSolverDx's device functions: it loads, calls and stores.
//
// tools/cusolverdx.py compiles this with NVRTC, after these definitions:
//   Real, Scalar         the types
//   Style, style         a block's matrices lie in shared memory, or a thread's in registers
//   threads, matrices    of one block
//   OPERANDS             an `Operand` for each argument of the function, in its order
//   ARGUMENT_TYPES       those arguments' types

struct Arrays {
  void* data[8];  ///< In the order of bench/gpu/cusolverdx.cc.
};

struct alignas(16) Chunk {
  int words[4];
};

extern __shared__ Chunk shared[];

template <bool Loads, class E>
__device__ __forceinline__ void move(E& near, E& global) {
  if constexpr (Loads) {
    near = global;
  } else {
    global = near;
  }
}

/// The block moves columns that are dense in global memory, and `Stride` apart in shared memory.
template <bool Loads, int Rows, int Columns, int Stride, class E>
__device__ __forceinline__ void move_columns(E* near, E* global) {
  constexpr int count = Rows * Columns;
  if constexpr (Stride == Rows && sizeof(E) < 16 && count * sizeof(E) % 16 == 0) {
    constexpr int chunks = count * sizeof(E) / 16;
    move_columns<Loads, chunks, 1, chunks>(reinterpret_cast<Chunk*>(near),
                                           reinterpret_cast<Chunk*>(global));
  } else {
#pragma unroll 8
    for (int first = 0; first < count; first += threads) {
      const unsigned i = first + threadIdx.x;
      if (count % threads == 0 || i < count)
        move<Loads>(near[i / Rows * Stride + i % Rows], global[i]);
    }
  }
}

/// A thread moves its own entries, between registers and the block's part of global memory.
template <bool Loads, int Count, class E>
__device__ __forceinline__ void move_own(E* own, E* global) {
  if constexpr (style == Style::staged && Count * sizeof(E) > 16) {
    constexpr int stride = Count | 1;
    E* const stage = reinterpret_cast<E*>(shared);
    __syncthreads();
    if constexpr (Loads) {
      move_columns<true, Count, threads, stride>(stage, global);
      __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < Count; ++i) move<Loads>(own[i], stage[threadIdx.x * stride + i]);
    if constexpr (!Loads) {
      __syncthreads();
      move_columns<false, Count, threads, stride>(stage, global);
    }
  } else {
    constexpr int width = Count * sizeof(E) % 16 == 0 ? 16 / sizeof(E) : 1;
    struct alignas(width * sizeof(E)) Pack {
      E entries[width];
    };
    Pack* const packs = reinterpret_cast<Pack*>(global + threadIdx.x * Count);
#pragma unroll
    for (int i = 0; i < Count / width; ++i) {
      Pack pack;
      if constexpr (Loads) pack = packs[i];
#pragma unroll
      for (int k = 0; k < width; ++k) move<Loads>(own[i * width + k], pack.entries[k]);
      if constexpr (!Loads) packs[i] = pack;
    }
  }
}

/// One matrix's part of an argument. `Offset` is in bytes of shared memory.
template <class E, int Array, int Rows, int Columns, int Stride, int Offset, bool IsRead,
          bool IsWritten>
struct Operand {
  static constexpr bool is_shared = style == Style::block || style == Style::padded;

  E own[is_shared ? 1 : Rows * Columns];

  __device__ E* data() {
    return is_shared ? reinterpret_cast<E*>(reinterpret_cast<char*>(shared) + Offset) : own;
  }

  template <bool Loads>
  __device__ void transfer(const Arrays& arrays) {
    if constexpr (Loads ? IsRead : IsWritten) {
      E* const global = static_cast<E*>(arrays.data[Array]) +
                        static_cast<size_t>(blockIdx.x) * matrices * Rows * Columns;
      if constexpr (is_shared) {
        move_columns<Loads, Rows, Columns * matrices, Stride>(data(), global);
      } else {
        move_own<Loads, Rows * Columns>(own, global);
      }
    }
  }
};

extern "C" __device__ void solve(ARGUMENT_TYPES);

template <class... Each>
__device__ __forceinline__ void run(const Arrays& arrays, Each... operands) {
  constexpr bool is_shared = (Each::is_shared && ...);
  (operands.template transfer<true>(arrays), ...);
  if constexpr (is_shared) __syncthreads();
  solve(operands.data()...);
  if constexpr (is_shared) __syncthreads();
  (operands.template transfer<false>(arrays), ...);
}

extern "C" __global__ void __launch_bounds__(threads) peer(Arrays arrays) { run(arrays, OPERANDS); }
