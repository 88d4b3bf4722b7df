/** An unchecked array in linear memory. JavaScript passes one as its address. */
@unmanaged
@final
export class Pointer<T> {
  @inline
  getAddress(index: i32): usize {
    return changetype<usize>(this) + ((<usize>index) << alignof<T>());
  }

  @inline
  addOffset(index: i32): Pointer<T> {
    return changetype<Pointer<T>>(this.getAddress(index));
  }

  @inline
  @operator("[]")
  getElement(index: i32): T {
    return load<T>(this.getAddress(index));
  }

  @inline
  @operator("[]=")
  setElement(index: i32, value: T): void {
    store<T>(this.getAddress(index), value);
  }
}

/** Return the address of `byteCount` zero bytes. */
export function allocateBytes(byteCount: usize): usize {
  const address = heap.alloc(byteCount);
  memory.fill(address, 0, byteCount);
  return address;
}

export function freeBytes(address: usize): void {
  heap.free(address);
}

export function allocateArray<T>(length: i32): Pointer<T> {
  return changetype<Pointer<T>>(allocateBytes((<usize>length) << alignof<T>()));
}

export function clearArray<T>(array: Pointer<T>, length: i32): void {
  memory.fill(changetype<usize>(array), 0, (<usize>length) << alignof<T>());
}

/** Free every allocation in a table of addresses, and set its entries to 0. */
export function freeRows(rows: Pointer<usize>, length: i32): void {
  for (let index = 0; index < length; index++) if (rows[index]) heap.free(rows[index]);
  clearArray(rows, length);
}
