// The interface of `bloom serve`. One port takes the binary and compact protocols, framed or
// buffered.

namespace * bloom

/** A key of four fields. An unset field is the empty string or 0. */
struct Person {
  1: string firstName,
  2: string lastName,
  3: i32 age,
  4: string email,
}

/** The filter's size and state. */
struct Stats {
  1: i64 bitCount,
  2: i32 hashCount,
  3: i64 byteCount,
  /** Keys added, repeats included. */
  4: i64 itemCount,
  5: double estimatedDistinct,
  /** The chance, at the present fill, that an absent key is reported present. */
  6: double estimatedRate,
  /** Whether new keys are refused. Never true of a growing filter. */
  7: bool isFull,
  /** The capacity and rate asked for, unless the filter was given an exact size. */
  8: optional i64 capacity,
  9: optional double rate,
  /** The name of the hash strategy. */
  10: string strategy,
}

/** The filter has no room for the call's new keys. */
exception FilterFull {
  1: string reason,
}

/** The filter's storage failed. The keys of an add may or may not be in it; adding again is safe. */
exception Unavailable {
  1: string reason,
}

/**
 * One filter, for keys of every type. A string and its UTF-8 bytes are one key, and so are 42
 * and "42".
 *
 * `contains...` is false if the key is certainly absent, and true if it is probably present.
 * `add...` returns once the key is stored durably: true if it was certainly new, false if it was
 * probably there. A batch gives one answer for each key, in order.
 */
service BloomFilterService {
  // These two fail with TApplicationException: a client generated without the exceptions above
  // would take one of them for success.
  void add(1: Person person),
  bool contain(1: Person person),

  bool addString(1: string key) throws (1: FilterFull full, 2: Unavailable unavailable),
  bool addBinary(1: binary key) throws (1: FilterFull full, 2: Unavailable unavailable),
  bool addInteger(1: i64 key) throws (1: FilterFull full, 2: Unavailable unavailable),
  bool addPerson(1: Person key) throws (1: FilterFull full, 2: Unavailable unavailable),

  list<bool> addStrings(1: list<string> keys) throws (1: FilterFull full, 2: Unavailable unavailable),
  list<bool> addBinaries(1: list<binary> keys) throws (1: FilterFull full, 2: Unavailable unavailable),
  list<bool> addIntegers(1: list<i64> keys) throws (1: FilterFull full, 2: Unavailable unavailable),
  list<bool> addPersons(1: list<Person> keys) throws (1: FilterFull full, 2: Unavailable unavailable),

  bool containsString(1: string key) throws (2: Unavailable unavailable),
  bool containsBinary(1: binary key) throws (2: Unavailable unavailable),
  bool containsInteger(1: i64 key) throws (2: Unavailable unavailable),
  bool containsPerson(1: Person key) throws (2: Unavailable unavailable),

  list<bool> containsStrings(1: list<string> keys) throws (2: Unavailable unavailable),
  list<bool> containsBinaries(1: list<binary> keys) throws (2: Unavailable unavailable),
  list<bool> containsIntegers(1: list<i64> keys) throws (2: Unavailable unavailable),
  list<bool> containsPersons(1: list<Person> keys) throws (2: Unavailable unavailable),

  Stats stats() throws (2: Unavailable unavailable),
}
