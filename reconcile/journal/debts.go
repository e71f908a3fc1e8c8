package journal

import (
	"bytes"
	"cmp"
	"maps"
)

const debtsFile = "debts.json"

// Debt is a reaction that a state owes, such as a restart after its config changed.
type Debt struct {
	// Debtor identifies the state by its module and ID alone, which a commit that mends its command leaves the same.
	Debtor   Key             `json:"debtor"`
	Triggers map[Key]Trigger `json:"triggers"`
	// StartedIn is the boot in which the reaction last began, if it has.
	StartedIn string `json:"started_in,omitempty"`
}

// Trigger is a change that sets a reaction off. It is recorded before it is made.
type Trigger struct {
	// Made is false until the change is known to have happened.
	Made bool `json:"made,omitempty"`
	// Before is what the state's files were, from which a later run can tell whether it did.
	Before map[string]Signature `json:"before,omitempty"`
}

// Debts holds each debt under the key of the state that owes it.
type Debts map[Key]*Debt

// Debts reads the reactions that are owed.
func (f Folder) Debts() (Debts, error) {
	debts := Debts{}
	content, err := f.read(debtsFile)
	if content == nil || err != nil {
		return debts, err
	}
	saved, amendments, _ := bytes.Cut(content, []byte("\n"))
	first, err := decode[Debts](f.path(debtsFile), saved)
	maps.Copy(debts, first)
	for line := range bytes.Lines(amendments) {
		amended, _ := decode[Debts](debtsFile, line) // the last one may be cut short, and then was not acted on
		maps.Copy(debts, amended)
	}
	maps.DeleteFunc(debts, func(_ Key, debt *Debt) bool { return debt == nil })
	return debts, err
}

// SaveDebts replaces them durably.
func (f Folder) SaveDebts(debts Debts) error { return save(f, debtsFile, debts, durable) }

// AmendDebts durably changes some of the saved debts, at a cost that does not grow with the others. A nil one is struck out.
func (f Folder) AmendDebts(changed Debts) error {
	line, err := encode(changed)
	if err != nil {
		return err
	}
	file, err := openLines(f.path(debtsFile))
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return cmp.Or(err, file.Sync(), file.Close())
}
