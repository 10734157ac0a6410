package office

import (
	"fmt"

	"github.com/foray/foray/internal/source/extract/fault"
)

const (
	// maxCells bounds the cells of a file that hold something.
	maxCells = 500_000
	// maxSlots bounds the rows times the columns of its tables, as empty cells are stored too.
	maxSlots = 4 * maxCells
)

// cellBudget counts what the sheets or the charts of one file hold.
type cellBudget struct{ cells, bytes, slots int }

func checkCells(cells int) error {
	if cells > maxCells {
		return fmt.Errorf("over %d cells: %w", maxCells, fault.ErrTooLarge)
	}
	return nil
}

func (b *cellBudget) spend(text string) error {
	if text == "" {
		return nil
	}
	b.cells++
	b.bytes += len(text)
	if b.bytes > fault.MaxBytes {
		return fmt.Errorf("over %d MiB of text: %w", fault.MaxBytes>>20, fault.ErrTooLarge)
	}
	return checkCells(b.cells)
}

func (b *cellBudget) spendSlots(rows, columns int) error {
	b.slots += rows * columns
	if b.slots > maxSlots {
		return fmt.Errorf("over %d cells, counting empty ones: %w", maxSlots, fault.ErrTooLarge)
	}
	return nil
}
