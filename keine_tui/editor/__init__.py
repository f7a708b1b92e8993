"""An open session as both front ends use it: preview, enqueue, deliver, read back, drafts."""
