package journal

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
	debts, err := load[Debts](f, debtsFile)
	if debts == nil {
		debts = Debts{}
	}
	return debts, err
}

// SaveDebts replaces them durably.
func (f Folder) SaveDebts(debts Debts) error { return save(f, debtsFile, debts, durable) }
