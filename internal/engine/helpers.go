package engine

import (
	"context"
	"strings"
)

// DefineHelper executes the definition of a helper function, unless the session has it already. It must be called outside a
// transaction.
func (c *Conn) DefineHelper(ctx context.Context, definition string) error {
	name, _, _ := strings.Cut(definition, "(") // with the keywords before it
	if c.helpers[name] == definition {
		return nil
	}
	if err := c.Exec(ctx, c.driver.Session().AsyncCommit+definition); err != nil {
		return err
	}
	c.helpers[name] = definition
	return nil
}
