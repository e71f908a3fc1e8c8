package secret

// CheckGPGKey reports what is wrong with a node's file of GPG keys. A GnuPG home folder is taken on trust.
func CheckGPGKey(path string) error {
	_, err := openGPGKey(path)
	return err
}
