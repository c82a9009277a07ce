;;; skald.el --- Futhark, Apple and Heh through Eglot -*- lexical-binding: t -*-

;; Package-Requires: ((emacs "30.1"))

;;; Commentary:

;; Load this file from your init file.  Eglot then starts `skald lsp' for each
;; source file.  Evaluate and Differentiate are among `eglot-code-actions', and
;; are also on C-c C-e and C-c C-d.  The result is in the echo area.

;;; Code:

(require 'eglot)

(defun skald--run (title)
  "Run the code action called TITLE on the region, or at point."
  (let* ((start (if (use-region-p) (region-beginning) (point)))
         (end (if (use-region-p) (region-end) (point)))
         (action (seq-find (lambda (it) (equal (plist-get it :title) title))
                           (eglot-code-actions start end "source"))))
    (unless action
      (user-error "There is nothing to %s here" (downcase title)))
    ;; `eglot-execute' would block Emacs until the result came.
    (let ((command (plist-get action :command)))
      (jsonrpc-async-request (eglot-current-server) :workspace/executeCommand
                             (list :command (plist-get command :command)
                                   :arguments (plist-get command :arguments))
                             :success-fn #'ignore :timeout nil))))

(defun skald-evaluate ()
  "Evaluate the region, or the definition or binding at point."
  (interactive)
  (skald--run "Evaluate"))

(defun skald-differentiate ()
  "Differentiate the region, or the definition or binding at point."
  (interactive)
  (skald--run "Differentiate"))

(define-derived-mode skald-mode prog-mode "skald"
  "What the modes of skald's languages share."
  (setq-local comment-start "-- ")
  (setq-local font-lock-defaults '(nil))
  (modify-syntax-entry ?- ". 12")
  (modify-syntax-entry ?\n ">")
  (eglot-ensure))

(keymap-set skald-mode-map "C-c C-e" #'skald-evaluate)
(keymap-set skald-mode-map "C-c C-d" #'skald-differentiate)

(define-derived-mode skald-futhark-mode skald-mode "Futhark"
  "Major mode for Futhark.")

(define-derived-mode skald-apple-mode skald-mode "Apple"
  "Major mode for Apple.")

(define-derived-mode skald-heh-mode skald-mode "Heh"
  "Major mode for Heh."
  (setq-local comment-start "; ")
  (modify-syntax-entry ?- ".")
  (modify-syntax-entry ?\; "<")
  ;; The brace of an imap never closes.
  (modify-syntax-entry ?{ "."))

;; At the end of the list, so that a `futhark-mode' of your own comes first.
(add-to-list 'auto-mode-alist '("\\.fut\\'" . skald-futhark-mode) t)
(add-to-list 'auto-mode-alist '("\\.\\(🍎\\|🍏\\|apple\\)\\'" . skald-apple-mode))
(add-to-list 'auto-mode-alist '("\\.heh\\'" . skald-heh-mode))

(add-to-list 'eglot-server-programs
             '(((skald-futhark-mode :language-id "futhark")
                (futhark-mode :language-id "futhark")
                (skald-apple-mode :language-id "apple")
                (skald-heh-mode :language-id "heh"))
               "skald" "lsp"))

(defun skald--decode-path (path)
  "Decode PATH, whose bytes Eglot leaves raw and so misses a .🍎 file's diagnostics."
  (decode-coding-string path 'utf-8))

(advice-add 'eglot-uri-to-path :filter-return #'skald--decode-path)

(provide 'skald)

;;; skald.el ends here
