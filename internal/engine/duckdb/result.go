package duckdb

import (
	"context"
	"math/big"
	"slices"
	"time"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"mapsql/internal/engine/dbms"
	"mapsql/internal/value"
)

// cellDecoder returns the element at index of a vector's data, which is not NULL.
type cellDecoder func(data unsafe.Pointer, index int) any

// readResult passes each row of a materialized result to each, which must not retain the slice.
func readResult(ctx context.Context, result *mapping.Result, each func(row []any) error) error {
	decoders := make([]cellDecoder, mapping.ColumnCount(result))
	for i := range decoders {
		columnType := mapping.ColumnLogicalType(result, mapping.IdxT(i))
		decoders[i] = newCellDecoder(columnType)
		mapping.DestroyLogicalType(&columnType)
	}
	isSupported := !slices.ContainsFunc(decoders, func(decode cellDecoder) bool { return decode == nil })
	for ctx.Err() == nil {
		chunk := mapping.FetchChunk(*result)
		if chunk.Ptr == nil {
			return nil
		}
		if !isSupported {
			mapping.DestroyDataChunk(&chunk)
			return dbms.ErrUnsupportedResult
		}
		if err := readChunk(chunk, decoders, each); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// readChunk destroys chunk.
func readChunk(chunk mapping.DataChunk, decoders []cellDecoder, each func(row []any) error) error {
	defer mapping.DestroyDataChunk(&chunk)
	data, validity := make([]unsafe.Pointer, len(decoders)), make([]unsafe.Pointer, len(decoders))
	for i := range decoders {
		vector := mapping.DataChunkGetVector(chunk, mapping.IdxT(i))
		data[i], validity[i] = mapping.VectorGetData(vector), mapping.VectorGetValidity(vector)
	}
	row := make([]any, len(decoders))
	for index := range mapping.DataChunkGetSize(chunk) {
		for i, decode := range decoders {
			if row[i] = nil; mapping.ValidityRowIsValid(validity[i], index) {
				row[i] = decode(data[i], int(index))
			}
		}
		if err := each(row); err != nil {
			return err
		}
	}
	return nil
}

const secondsPerDay = 24 * 60 * 60

// newCellDecoder returns nil for a type that generated SQL does not ordinarily return.
func newCellDecoder(columnType mapping.LogicalType) cellDecoder {
	switch mapping.GetTypeId(columnType) {
	case mapping.TypeBoolean:
		return decodePrimitive[bool]
	case mapping.TypeTinyInt:
		return decodePrimitive[int8]
	case mapping.TypeSmallInt:
		return decodePrimitive[int16]
	case mapping.TypeInteger:
		return decodePrimitive[int32]
	case mapping.TypeBigInt:
		return decodePrimitive[int64]
	case mapping.TypeDouble:
		return decodePrimitive[float64]
	case mapping.TypeHugeInt:
		return newDecimalDecoder(mapping.TypeHugeInt, 0)
	case mapping.TypeDecimal:
		return newDecimalDecoder(mapping.DecimalInternalType(columnType), int(mapping.DecimalScale(columnType)))
	case mapping.TypeVarchar:
		return func(data unsafe.Pointer, index int) any {
			return mapping.StringTData(getElement[mapping.StringT](data, index))
		}
	case mapping.TypeTimestamp:
		return func(data unsafe.Pointer, index int) any { return time.UnixMicro(*getElement[int64](data, index)).UTC() }
	case mapping.TypeDate:
		return func(data unsafe.Pointer, index int) any {
			return time.Unix(int64(*getElement[int32](data, index))*secondsPerDay, 0).UTC()
		}
	}
	return nil
}

func newDecimalDecoder(storageType mapping.Type, scale int) cellDecoder {
	return func(data unsafe.Pointer, index int) any {
		switch storageType {
		case mapping.TypeSmallInt:
			return value.Scaled(int64(*getElement[int16](data, index)), scale)
		case mapping.TypeInteger:
			return value.Scaled(int64(*getElement[int32](data, index)), scale)
		case mapping.TypeBigInt:
			return value.Scaled(*getElement[int64](data, index), scale)
		}
		lower, upper := mapping.HugeIntMembers(getElement[mapping.HugeInt](data, index))
		digits := new(big.Int).Lsh(big.NewInt(upper), 64)
		return dbms.NewScaledDecimal(digits.Add(digits, new(big.Int).SetUint64(lower)), scale)
	}
}

func decodePrimitive[T any](data unsafe.Pointer, index int) any { return *getElement[T](data, index) }

func getElement[T any](data unsafe.Pointer, index int) *T {
	return &unsafe.Slice((*T)(data), index+1)[index]
}
