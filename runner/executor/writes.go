package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"mapsql/internal/flatfile"
	"mapsql/internal/script"
	"mapsql/internal/value"
)

func (x *Execution) timeTargetWrite(instance string, write func(*TargetResult) error) error {
	target, start := x.counts.getTarget(instance), time.Now()
	if target == nil {
		return fmt.Errorf("the script writes to %s, which is not one of its targets", instance)
	}
	err := write(target)
	target.Seconds += time.Since(start).Seconds()
	return err
}

func (x *Execution) writeTable(ctx context.Context, step *script.Step, action *script.Write, target *TargetResult) (err error) {
	if action.Counts {
		var count value.Value
		if count, err = QueryValue(ctx, x.executor.GetConn(step.Database), step.SQL, value.BigIntType); count.IsNull() {
			count = value.Int(0)
		}
		if x.lastRowCount, _ = count.Int64(); action.IncludesChanged {
			x.lastRowCount -= target.Updated + target.Deleted
			if action.Operation == script.Updated {
				x.lastRowCount -= target.Inserted
			}
		}
	} else {
		x.lastRowCount, err = x.executor.GetConn(step.Database).ExecCounting(ctx, step.SQL)
	}
	target.addCount(action.Operation, x.lastRowCount)
	return err
}

func (x *Execution) writeFile(ctx context.Context, step *script.Step, action *script.WriteFile, target *TargetResult) error {
	writer, err := x.executor.OpenFile(action)
	if err != nil {
		return err
	}
	if action.Variable != "" && !x.executor.ForceRowWriter {
		count, err := x.writeInEngine(ctx, step, action, writer)
		target.Inserted += count
		return err
	}
	counter := errorCounter{limit: action.StopOnErrors}
	err = x.executor.Conn.Query(ctx, cmp.Or(action.Rows, step.SQL), listColumnTypes(action.Columns), func(row []value.Value) error {
		err := writer.Write(row)
		if err == nil {
			target.Inserted++
			return nil
		}
		bad, ok := errors.AsType[*flatfile.BadRow](err)
		if !ok {
			return err
		}
		if err := x.rejectRow(RejectedRow{action.Instance, step.Location, bad.Reason, action.Columns, row}, target); err != nil {
			return err
		}
		return counter.addError(bad.Reason)
	})
	if err != nil {
		return err
	}
	return writer.Flush()
}
