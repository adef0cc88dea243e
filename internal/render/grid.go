package render

import (
	"bytes"
	"errors"
	"io"

	"github.com/liggitt/tabwriter"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/printers"
)

// grid aligns a table as kubectl does. It holds the rows as plain text, since a tab writer
// needs several times that for its cells.
type grid struct {
	text bytes.Buffer
	// unaligned leaves one tab between cells. kubectl's printers would align for any other writer.
	unaligned *tabwriter.Writer
	// widths last from one flush to the next, as a watch needs.
	widths []int
}

func newGrid() *grid {
	const widerThanAnyCell = 1 << 30
	g := &grid{}
	g.unaligned = tabwriter.NewWriter(&g.text, 0, widerThanAnyCell, 1, '\t', 0)
	return g
}

func (g *grid) add(printer printers.ResourcePrinter, rows runtime.Object) error {
	return errors.Join(printer.PrintObj(rows, g.unaligned), g.unaligned.Flush())
}

// flush goes over the rows once to find the widths, and once to print them.
func (g *grid) flush(out io.Writer) error {
	defer g.text.Reset()
	for _, target := range []io.Writer{io.Discard, out} {
		aligned := printers.GetNewTabWriter(target).SetRememberedWidths(g.widths)
		for line := range bytes.Lines(g.text.Bytes()) {
			if _, err := aligned.Write(line); err != nil {
				return err
			}
			if err := aligned.Flush(); err != nil {
				return err
			}
		}
		g.widths = aligned.RememberedWidths()
	}
	return nil
}
